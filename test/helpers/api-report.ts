import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';

const isPrivate = (member) => ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private;

/** Lists each entry's exports, then each of our declarations that they reach in the built types. */
export function apiReport() {
  const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const entries = Object.entries(exports)
    .filter(([, paths]) => paths.import)
    .map(([path, paths]) => [
      name + path.slice(1),
      resolve(paths.import.replace('.mjs', '.d.mts')),
    ]);
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    { module: ts.ModuleKind.NodeNext, types: [] },
  );
  const checker = program.getTypeChecker();
  const reached = new Set();
  const reach = (alias) => {
    const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
    for (const declaration of symbol.declarations ?? []) {
      const node = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      const isOwnEstimator =
        node.parent?.fileName?.startsWith(resolve('dist')) && !ts.isImportDeclaration(node);
      if (isOwnEstimator) reached.add(node);
    }
  };
  const visit = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) reach(symbol);
    ts.forEachChild(node, visit);
  };

  const lists = entries.map(([specifier, file]) => {
    const symbols = checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(file)),
    );
    symbols.forEach(reach);
    return `// ${specifier} exports\n${symbols
      .map((symbol) => `//   ${symbol.name}`)
      .sort()
      .join('\n')}`;
  });
  // A set's loop also takes what is added during it.
  for (const node of reached) visit(node);

  const printer = ts.createPrinter({ removeComments: true });
  const declarations = [...reached].map((node) => {
    const shown = ts.isClassDeclaration(node)
      ? ts.factory.updateClassDeclaration(
          node,
          node.modifiers,
          node.name,
          node.typeParameters,
          node.heritageClauses,
          node.members.filter((member) => !isPrivate(member)),
        )
      : node;
    const text = printer.printNode(ts.EmitHint.Unspecified, shown, node.getSourceFile());
    // The bundler numbers names that clash.
    return text.replace(/^declare /, '').replace(/\$\d+\b/g, '');
  });
  const nameOf = (text) => text.match(/^(?:abstract )?\w+ (\w+)/)[1];
  declarations.sort((a, b) => nameOf(a).localeCompare(nameOf(b), 'en'));
  return `${[...lists, ...declarations].join('\n\n')}\n`;
}
