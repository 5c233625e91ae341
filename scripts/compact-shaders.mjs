// A build plugin that drops the comment lines and indentation of shaders. They are template strings,
// marked /* wgsl */ or /* glsl */, so no minifier would.
import ts from 'typescript';

const MARK = /\/\* (wgsl|glsl) \*\/\s*$/;

/** Line breaks stay, since they end GLSL's directives and any comment that holds a `${}`. */
const compact = (text) => text.replace(/\n *\/\/.*(?=\n)/g, '').replace(/\n\s+/g, '\n');

/** The pieces of a template's own text, which lie between its `${}`s. */
function piecesOf(node) {
  if (ts.isNoSubstitutionTemplateLiteral(node)) return [node];
  if (!ts.isTemplateExpression(node)) return [];
  return [node.head, ...node.templateSpans.map(({ literal }) => literal)];
}

export const compactShaders = {
  name: 'compact-shaders',
  transform: {
    order: 'pre',
    filter: { code: 'sl */' },
    handler(code, id) {
      const file = ts.createSourceFile(id, code, ts.ScriptTarget.Latest, true);
      const pieces = [];
      const visit = (node) => {
        if (MARK.test(code.slice(node.pos, node.getStart()))) pieces.push(...piecesOf(node));
        ts.forEachChild(node, visit);
      };
      visit(file);
      // Going from the end keeps the earlier pieces' positions valid.
      let result = code;
      for (const piece of pieces.sort((a, b) => b.pos - a.pos))
        result =
          result.slice(0, piece.getStart()) + compact(piece.getText()) + result.slice(piece.end);
      return { code: result, map: null };
    },
  },
};
