import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ProcessingUnit, validate } from 'spaceunit';
import { NAMESPACES, SHORTCUT_NAMESPACES } from '#dist/config/element.js';

const folders = [];
const running = [];

process.on('exit', () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A whole pu.xml around some elements, with the usual prefixes. The elements start on line 2. */
export function beansXml(elements, attributes = '') {
  const { beans, ...others } = { ...NAMESPACES, ...SHORTCUT_NAMESPACES };
  const prefixes = Object.entries(others).map(([prefix, uri]) => `xmlns:${prefix}="${uri}"`);
  return `<beans xmlns="${beans}" ${prefixes.join(' ')} ${attributes}>\n${elements}\n</beans>\n`;
}

/** Writes a unit into a new temporary folder. `xml` is top-level elements or a whole file; `files` are by path. */
export function writeUnit(xml, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'spaceunit-')));
  folders.push(root);
  const whole = xml === undefined ? {} : { 'pu.xml': xml.includes(NAMESPACES.beans) ? xml : beansXml(xml) };
  for (const [name, content] of Object.entries({ ...whole, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

/** A logger that keeps what it is told in `lines`, as `{ level, message, fields }`. */
export function recordingLogger() {
  const lines = [];
  const record = (level) => (fields, message) => void lines.push({ level, message, fields });
  return { lines, debug: record('debug'), info: record('info'), warn: record('warn'), error: record('error') };
}

/**
 * Writes and starts a unit, in memory unless `options` say otherwise. It is also given its `root` and its `log` lines.
 * Use with `afterEach(stopUnits)`.
 */
export async function startUnit(xml, files = {}, options = {}) {
  const root = writeUnit(xml, files);
  const logger = recordingLogger();
  const unit = await ProcessingUnit.start(root, { logger, dataDir: false, waitsForRetries: false, ...options });
  running.push(unit);
  return Object.assign(unit, { root, log: logger.lines });
}

export async function stopUnits() {
  await Promise.allSettled(running.splice(0).map((unit) => unit.stop()));
}

export function validateUnit(xml, files = {}, options = {}) {
  return validate(writeUnit(xml, files), options);
}

/** Validates a unit, and gives each diagnostic as `line: severity: message suggestion`. */
export async function problemsOf(xml, files = {}, options = {}) {
  const diagnostics = await validateUnit(xml, files, options);
  return diagnostics.map(({ line, severity, message, suggestion }) =>
    [`${line}: ${severity}: ${message}`, suggestion].filter(Boolean).join(' | '),
  );
}

/** The error with which a unit fails to start. */
export async function startFailure(xml, files = {}, options = {}) {
  const outcome = await startUnit(xml, files, options).catch((error) => error);
  if (outcome instanceof ProcessingUnit) throw new Error('The unit started, and should not have');
  return outcome;
}
