import type { Notation, Reading } from '../data/reading.js';
import type { Column, ColumnFormat } from './column.js';
import type { ReadContext } from './context.js';

function agreed<Value>(values: readonly (Value | undefined)[]): Value | undefined {
  const distinct = new Set(values.filter((value) => value !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}

/** Leaves out the undefined members, which JSON would not keep. */
function defined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined),
  ) as Fields;
}

/** Describes how a file was read, for a model that is trained on it to remember. */
export function readingOf(
  columns: readonly Column[],
  formats: readonly ColumnFormat[],
  { options, delimiter, header, names }: ReadContext,
): Reading {
  const decimal = options.decimal ?? agreed(formats.map((format) => format.decimal));
  const dateOrder = options.dateOrder ?? agreed(formats.map((format) => format.dateOrder));
  const exceptions = formats.flatMap((format, index) => {
    const own: Notation = {
      decimal: format.decimal ?? decimal,
      dateOrder: format.dateOrder ?? dateOrder,
      unit: format.unit,
    };
    const { name } = columns[index];
    const isUsual = own.decimal === decimal && own.dateOrder === dateOrder && !own.unit;
    return isUsual ? [] : defined({ name: names.expectedOf.get(name) ?? name, ...own });
  });
  return defined({
    decimal,
    dateOrder,
    missing: options.missing && [...options.missing],
    delimiter,
    header: header && [...header],
    columns: exceptions.length > 0 ? exceptions : undefined,
  });
}
