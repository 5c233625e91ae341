// Builds all markup. Plain strings are always escaped, so no name or label can become an element.

export interface Markup {
  readonly xml: string;
}

export type Content = Markup | string | false | undefined | readonly Content[];
export type Attributes = Readonly<Record<string, string | number | undefined>>;

/** Characters that XML forbids even escaped: most controls, lone surrogates, U+FFFE, U+FFFF. */
const FORBIDDEN = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

function escapeText(text: string): string {
  return text
    .replace(FORBIDDEN, '\uFFFD')
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function serialise(content: Content): string {
  if (!content) return '';
  if (typeof content === 'string') return escapeText(content);
  return 'xml' in content ? content.xml : content.map(serialise).join('');
}

export const round = (length: number): number => Math.round(length * 100) / 100;

export function element(tag: string, attributes: Attributes, ...children: Content[]): Markup {
  const pairs = Object.entries(attributes).map(([name, value]) =>
    value === undefined
      ? ''
      : ` ${name}="${typeof value === 'number' ? round(value) : escapeText(value)}"`,
  );
  const [head, inner] = [tag + pairs.join(''), serialise(children)];
  return { xml: inner ? `<${head}>${inner}</${tag}>` : `<${head}/>` };
}

export const tooltip = (text: string): Markup => element('title', {}, text);

export function line(x1: number, y1: number, x2: number, y2: number, style: Attributes): Markup {
  return element('line', { x1, y1, x2, y2, stroke: 'currentColor', ...style });
}
