// DuckDB and pyarrow, which share no code with the writer.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fromCondaForge } from './servers/install.ts';

const VALUES = {
  bytes: (hex) => Buffer.from(hex, 'hex'),
  day: String,
  bigint: BigInt,
  number: Number,
  time: (ms) => new Date(ms),
};

const MANUAL = readFileSync(join(import.meta.dirname, '../../docs/parquet.md'), 'utf8');

/** The manual's query for the latest version of each id. */
export const latestIn = (folder: string) =>
  /```sql\n([^`]*QUALIFY[^`]*)```/.exec(MANUAL)[1].replace('archive/Event', () => folder);

/** Rows come without their nulls. */
export async function startParquetReader() {
  const python =
    process.env.SPACEUNIT_PYTHON ||
    (await fromCondaForge(
      'pyarrow python-duckdb',
      'python',
      'set SPACEUNIT_PYTHON to a Python with pyarrow and duckdb',
    ));
  const child = spawn(python, [join(import.meta.dirname, 'parquet-reader.py')], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function ask(request) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value: line } = await lines.next();
    const reply = JSON.parse(line, (_, value) => (value?.$ ? VALUES[value.$](value.value) : value));
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  await ask({ sql: 'SELECT 1' });
  return {
    duckdb: (sql: string) => ask({ sql }),
    /** `pyarrow.parquet.read_table`, with no options. */
    pyarrow: (folder: string) => ask({ folder }),
    async stop() {
      child.stdin.end();
      await once(child, 'close');
    },
  };
}
