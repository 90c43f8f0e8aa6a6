import { transformSync, type TransformResult } from 'oxc-transform';
import { recordShapes } from './record-shapes.js';
import { withSafeMetadata } from './safe-metadata.js';

/** Turns TypeScript or decorated JavaScript into a module that Node runs. Plain JavaScript gives `undefined`. */
export function compile(file: string, text: string): string | undefined {
  if (file.endsWith('.d.ts')) return '';
  const isTypeScript = file.endsWith('ts');
  if (!isTypeScript && !text.includes('@')) return undefined;

  const source = isTypeScript ? recordShapes(file, text) : text;
  const { code, map, helpersUsed } = transform(file, source, isTypeScript);
  if (!isTypeScript && !('decorate' in helpersUsed)) return undefined;
  const safe = 'decorateMetadata' in helpersUsed ? withSafeMetadata(code, transform(file, source, false).code) : code;
  const linked = safe.replace(/^(import \S+ from ")(?=@oxc-project\/runtime\/)/gm, '$1spaceunit-helper:');
  const sourceMap = Buffer.from(JSON.stringify(map)).toString('base64');
  return `${linked}\n//# sourceMappingURL=data:application/json;base64,${sourceMap}`;
}

function transform(file: string, source: string, emitDecoratorMetadata: boolean): TransformResult {
  const result = transformSync(file, source, {
    target: 'es2022',
    sourcemap: true,
    decorator: { legacy: true, emitDecoratorMetadata },
    assumptions: { setPublicClassFields: true },
    typescript: { removeClassFieldsWithoutInitializer: true },
  });
  const error = result.errors.find(({ severity }) => String(severity) === 'Error');
  if (error === undefined) return result;
  const lines = Buffer.from(source)
    .toString('utf8', 0, error.labels[0]?.start ?? 0)
    .split('\n');
  throw new SyntaxError(`${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${error.message}`);
}
