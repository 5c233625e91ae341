// Reads the doc comments of the public exports. It reads `src`, so that a fault names its line.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import ts from 'typescript';

const ENTRIES = ['', 'interop/', 'layers/', 'mpi/', 'node/', 'plot/', 'table/'].map(
  (dir) => `src/${dir}index.ts`,
);

const { config } = ts.parseConfigFileTextToJson('', readFileSync('tsconfig.json', 'utf8'));
const program = ts.createProgram(
  ENTRIES,
  ts.convertCompilerOptionsFromJson({ ...config.compilerOptions, types: [] }, '.').options,
);
const checker = program.getTypeChecker();
const root = process.cwd();

const pathOf = (node) => relative(root, node.getSourceFile().fileName).replaceAll('\\', '/');
const placeOf = (node) =>
  `${pathOf(node)}:${node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
const tagsOf = (node, name) => ts.getJSDocTags(node).filter((tag) => tag.tagName.text === name);
const hasSummary = (item) => item.getDocumentationComment(checker).length > 0;

/** Whether the declaration is ours and a user sees it. The build strips what is `@internal`. */
const isPublic = (node) =>
  node !== undefined &&
  pathOf(node).startsWith('src/') &&
  !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
  !(node.name && ts.isPrivateIdentifier(node.name)) &&
  tagsOf(node, 'internal').length === 0;

/** The fields of `type` that lack a comment, among those declared in a type named `…Options`. */
function optionFaults(type) {
  return checker
    .getPropertiesOfType(checker.getNonNullableType(type))
    .filter((field) => isPublic(field.declarations?.[0]) && !hasSummary(field))
    .map(({ declarations: [node] }) => node)
    .filter(({ parent }) => /Options?$/.test((parent.name ?? parent.parent.name)?.getText() ?? ''))
    .map((node) => `${placeOf(node)} the option ${node.name.getText()} has no comment`);
}

/** `documented` is the signature, or the constant that holds the function. */
function parameterFaults(name, { declaration }, documented) {
  const described = documented
    .getJsDocTags(checker)
    .filter((tag) => tag.name === 'param' && tag.text?.length > 1)
    .map((tag) => tag.text[0].text)
    .filter((parameter) => !parameter.includes('.'));
  const parameters = declaration.parameters.filter((each) => each.name.getText() !== 'this');
  // A destructured parameter has no name, so its tag is the one at its position.
  const names = parameters.map((each, index) =>
    ts.isIdentifier(each.name) ? each.name.text : (described[index] ?? `number ${index + 1}`),
  );
  const absent = (from, within) => from.filter((each) => !within.includes(each));
  const subject = `${placeOf(declaration)} ${name}`;
  return [
    ...absent(names, described).map((each) => `${subject} has no @param ${each}`),
    ...absent(described, names).map((each) => `${subject} has a @param for no parameter: ${each}`),
    ...parameters.flatMap((each) => optionFaults(checker.getTypeAtLocation(each))),
  ];
}

/** Checks each overload of a function or method, and only the summary of anything else. */
function symbolFaults(symbol) {
  const { name, flags, declarations } = symbol;
  const noSummary = (node) => `${placeOf(node)} ${name} has no summary`;
  const signatures = checker.getTypeOfSymbol(symbol).getCallSignatures();
  if (signatures.length === 0) return hasSummary(symbol) ? [] : [noSummary(declarations[0])];
  const isConstant = flags & ts.SymbolFlags.Variable;
  return [
    ...(isConstant && !hasSummary(symbol) ? [noSummary(declarations[0])] : []),
    ...signatures
      .filter((signature) => isPublic(signature.declaration))
      .flatMap((signature) => {
        const hasParams = signature.getJsDocTags().some((tag) => tag.name === 'param');
        return [
          ...(isConstant || hasSummary(signature) ? [] : [noSummary(signature.declaration)]),
          ...parameterFaults(name, signature, isConstant && !hasParams ? symbol : signature),
        ];
      }),
  ];
}

/** `code` is undefined for an example that is not in a fenced js block. */
const examplesOf = (symbol) =>
  symbol.declarations
    .flatMap((node) => tagsOf(node, 'example'))
    .map((tag) => ({
      place: placeOf(tag),
      code: /```js\n(.*?)```/s.exec(ts.getTextOfJSDocComment(tag.comment) ?? '')?.[1],
    }));

function describeExport(alias) {
  const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
  const [value, type] = [checker.getTypeOfSymbol(symbol), checker.getDeclaredTypeOfSymbol(symbol)];
  const isClass = Boolean(symbol.flags & ts.SymbolFlags.Class);
  const members = (isClass ? [...type.getProperties(), ...value.getProperties()] : []).filter(
    ({ flags, declarations }) =>
      flags & (ts.SymbolFlags.Method | ts.SymbolFlags.GetAccessor) && declarations.some(isPublic),
  );
  const faults = [
    ...[symbol, ...members].flatMap(symbolFaults),
    ...value
      .getConstructSignatures()
      .filter((signature) => isPublic(signature.declaration))
      .flatMap((signature) => parameterFaults('constructor', signature, signature)),
    ...optionFaults(type),
  ];
  return {
    name: alias.name,
    isCallable: isClass || value.getCallSignatures().length > 0,
    faults: [...new Set(faults)],
    examples: examplesOf(symbol),
    memberExamples: members.flatMap(examplesOf),
  };
}

/** Each export of each entry, with what its comments lack and the examples that they hold. */
export const publicExports = () =>
  ENTRIES.flatMap((entry) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))),
  ).map(describeExport);
