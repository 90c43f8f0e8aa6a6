import { parse } from '../classes/parse.js';
import { descendants, isClassNode, readShape, SHAPE_KEY } from '../classes/shape.js';

/**
 * Makes each class in a TypeScript module carry what it declares, which compiling would erase. The container needs
 * that to convert `value="5"` and to notice a misspelt property. No line moves.
 */
export function recordShapes(file: string, source: string): string {
  if (!source.includes('class')) return source;
  const { program, errors } = parse(file, source);
  if (errors.length > 0) return source;
  const isEmitted = (node: object): boolean => !('declare' in node && node.declare);
  return [...descendants(program, isEmitted)]
    .filter(isClassNode)
    .filter(isEmitted)
    .sort((a, b) => b.body.end - a.body.end)
    .reduce((text, node) => {
      const brace = node.body.end - 1;
      const record = `this[Symbol.for('${SHAPE_KEY}')] = ${JSON.stringify(readShape(node, true))}`;
      return `${text.slice(0, brace)};static { ${record}; }${text.slice(brace)}`;
    }, source);
}
