import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { DeploymentError } from 'spaceunit';
import { importModule } from '#dist/kernel/loader/register.js';
import { problemsOf, writeUnit } from '../support/unit.ts';
import { job, Run } from './jobs.ts';
import { failureOf, newGrid, newJournal, startTaskUnit, stopAll, until } from './rig.ts';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const REDUCE = 'reduce([{ data, error }]) { if (error) throw error; return data; }';
const taskOf = (made) => `export class Task { split() { return [${made}]; } ${REDUCE} }`;

async function outcomeOf(files) {
  const { grid, load } = await startTaskUnit(undefined, files);
  return grid.execute((await load(Object.keys(files)[0])).Task);
}

async function refusalOf(files) {
  const error = await failureOf(outcomeOf(files));
  expect(error).to.be.instanceOf(DeploymentError);
  return error.message;
}

/** A project that has installed spaceunit. `node` runs a program in it, to its natural end. */
function project(files) {
  const root = writeUnit('<os-core:task-grid id="grid" threads="1"/>', files);
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(REPOSITORY, join(root, 'node_modules', 'spaceunit'));
  return async (...args) => (await promisify(execFile)(process.execPath, args, { cwd: root })).stdout;
}

describe("a task's code", function () {
  this.timeout(60_000);
  afterEach(stopAll);

  it('takes along its imports, packages, data and the running spaceunit', async () => {
    const document = await outcomeOf({
      'task.ts': `import Job from './jobs/job'; ${taskOf('new Job()')}`,
      'jobs/job.ts': `import { SpaceDocument } from 'spaceunit';
        import shout from 'shout';
        import { Rate, rates } from './rates.js';
        export default class {
          execute() { const rate: Rate = rates.get('eur'); return new SpaceDocument('Rate', { rate, name: shout('a/eur') }); }
        }`,
      'jobs/rates.ts': `export type Rate = number; export const rates = new Map(); fill();
        function fill() { rates.set('eur', 2); }`,
      'node_modules/shout/index.js': `module.exports = (file) => require('path').basename(file).toUpperCase();`,
    });
    expect([document.getProperty('rate'), document.getProperty('name')]).to.eql([2, 'EUR']);
  });

  it('gives back an instance of a class that another module exports', async () => {
    const money = await outcomeOf({
      'task.js': `import { Money } from './money.js'; class Job { execute() { return new Money(); } } ${taskOf('new Job()')}`,
      'money.js': `export class Money { cents = 250; get euros() { return this.cents / 100; } }`,
    });
    expect(money.euros).to.equal(2.5);
  });

  it('tells apart classes of one name in two modules', async () => {
    const files = {
      'task.js': `import { make } from './other.js'; class Job { execute() { return 'own'; } }
        export class Task { split() { return [new Job(), make()]; } reduce(all) { return all.map(({ data }) => data); } }`,
      'other.js': `class Job { execute() { return 'other'; } } export const make = () => new Job();`,
    };
    expect(await outcomeOf(files)).to.eql(['own', 'other']);
  });

  it('is refused, by name, if it needs a native addon or a module that is missing', async () => {
    const using = (specifier) => `class Job { execute() { return import('${specifier}'); } } ${taskOf('new Job()')}`;
    const native = { 'node_modules/fast/index.js': '', 'node_modules/fast/binding.gyp': '{}' };
    expect(await refusalOf({ 'task.js': using('fast'), ...native })).to.equal(
      'task.js cannot be bundled: fast is a native addon, which cannot be sent to a node (imported by task.js)',
    );
    expect(await refusalOf({ 'task.js': using('./own.node'), 'own.node': '' })).to.include(
      'own.node is a native addon',
    );
    expect(await refusalOf({ 'task.js': using('absent') })).to.include('Could not resolve "absent"');
  });

  it('is refused if the class of a job is a closure, or cannot be told from another', async () => {
    expect(await refusalOf({ 'task.js': taskOf('new (class { execute() {} })()') })).to.match(
      /^A class without a name cannot be deployed, as it is not declared at the top level of task.js/,
    );
    const twins = `class Job { execute() {} } ${taskOf('new (class Job { execute() {} })()')}`;
    expect(await refusalOf({ 'task.js': twins })).to.include('has several classes of that name');
  });

  it('never starts the program again', async () => {
    const boot = `import { ProcessingUnit } from 'spaceunit';
      export const boot = () => ProcessingUnit.start(import.meta.dirname + '/inner');`;
    const inner = { 'inner/pu.xml': '<beans xmlns="http://www.springframework.org/schema/beans"/>' };
    const started = `import { ProcessingUnit } from 'spaceunit';
      export const unit = await ProcessingUnit.start(import.meta.dirname + '/inner');`;
    const usingUnit = `class Job { execute() { return unit.root; } } ${taskOf('new Job()')}`;
    expect(await refusalOf({ 'task.js': started + usingUnit, ...inner })).to.include(
      'A job in task.js uses "unit", which would start the program again on a node.',
    );
    expect(
      await refusalOf({ 'task.js': `import { unit } from './main.js'; ${usingUnit}`, 'main.js': started, ...inner }),
    ).to.include('task.js imports main.js, whose top level would start the program again on a node.');
    const assigned = started.replace('export const unit', 'let unit; unit');
    expect(await refusalOf({ 'task.js': assigned + usingUnit, ...inner })).to.include('uses "unit"');
    const booting = `import { boot } from './boot.js'; const unit = await boot(); ${usingUnit}`;
    expect(await refusalOf({ 'task.js': booting, 'boot.js': boot, ...inner })).to.include(
      'its top level would start the program again',
    );
  });

  it('may be in a test file, such as this one', async () => {
    expect(await newGrid().execute(Run, [new Local()])).to.eql([{ data: 'local' }]);
  });

  it('may be in the script that runs it, which then ends by itself', async () => {
    const node = project({
      'main.mjs': `import { ProcessingUnit } from 'spaceunit';
        import fs from 'node:fs';
        fs.appendFileSync('starts', 'started');
        const SCALE = new Map();
        for (const n of [1, 2]) SCALE.set(n, n * 10);
        const scaled = (grid) => { const unit = SCALE.get(grid); return fs.existsSync('.') && unit; };
        class Job { constructor(n) { this.n = n; } execute() { return scaled(this.n); } }
        class Task {
          split(_, numbers) { return numbers.map((n) => new Job(n)); }
          reduce(results) { return [unit.constructor.name, ...results.map(({ data }) => data)].join(); }
        }
        const unit = await ProcessingUnit.start('.');
        const grid = unit.getBean('grid');
        console.log(await grid.execute(Task, [1, 2]), SCALE.size, fs.readFileSync('starts', 'utf8'));
        await unit.stop();`,
    });
    expect(await node('main.mjs')).to.equal('ProcessingUnit,10,20 2 started\n');
  });

  it('gets a warning for each call of a program that sets up what a job uses, and for no other', async () => {
    const root = writeUnit(undefined, {
      'main.js': `import { TaskGrid } from 'spaceunit';
        const rates = new Map(), names = [];
        let factor;
        const LIMIT = 3;
        const others = [];
        function init() { load(); }
        const load = () => { factor = 2; };
        const fill = (map) => map.set('eur', 1);
        const show = (value) => others.push(value, names.length);
        init();
        await fill(rates);
        show(LIMIT);
        class Job { execute() { return [factor, rates.size, names, LIMIT]; } }
        ${taskOf('new Job()')}
        await new TaskGrid().destroy();`,
    });
    const grid = newGrid({ root });
    await grid.execute((await importModule('./main.js', root)).Task);
    const warnings = grid.log.filter(({ level }) => level === 'warn').map(({ message }) => message);
    expect(warnings).to.have.length(2);
    expect(warnings[0]).to.include('A job in main.js uses "factor", but "init();", which may set it up, does not run');
    expect(warnings[1]).to.include('uses "rates", but "await fill(rates);"');
  });

  for (const [type, experimentalDecorators] of [
    ['module', false],
    ['commonjs', true],
  ]) {
    it(`may be built by tsc, as ${type} with ${experimentalDecorators ? 'legacy' : 'standard'} decorators`, async () => {
      const types = { typeRoots: [join(REPOSITORY, 'node_modules/@types')], types: ['node'], skipLibCheck: true };
      const output = { target: 'es2022', module: 'nodenext', rootDir: '.', outDir: 'out', sourceMap: true };
      const compilerOptions = { ...types, ...output, lib: ['esnext'], strict: true, experimentalDecorators };
      const node = project({
        'package.json': JSON.stringify({ type }),
        'tsconfig.json': JSON.stringify({ compilerOptions }),
        'main.ts': `import { OnDeployed, ProcessingUnit, TaskGrid, type TaskResult, UserResource } from 'spaceunit';
          enum Mood { Calm = 'calm' }
          class Parser { mood?: Mood; @OnDeployed open() { this.mood = Mood.Calm; } }
          export class Job {
            @UserResource(Parser) parser!: Parser;
            constructor(readonly n: number) {}
            execute() { return this.parser.mood + ' ' + this.n + new Error().stack!.match(/ ?main.ts:\\d+/); }
          }
          class Task {
            split(_: number, n: number) { return [new Job(n)]; }
            reduce([result]: TaskResult<string>[]) { return result.error ? result.error.message : result.data; }
          }
          async function main() {
            const unit = await ProcessingUnit.start('.');
            const text: string = await unit.getBean<TaskGrid>('grid').execute(Task, 1);
            console.log(text);
            await unit.stop();
          }
          void main();`,
      });
      await node(join(REPOSITORY, 'node_modules/typescript/bin/tsc')).catch((error) => expect.fail(error.stdout));
      expect(await node('out/main.js')).to.equal('calm 1main.ts:7\n');
    });
  }

  it('is undeployed when too many others have been used since', async () => {
    const journal = newJournal();
    const text = `${journal.code} import { OnUndeployed, UserResource } from 'spaceunit';
      class Held { @OnUndeployed close() { note('NAME'); } }
      class Job { @UserResource(Held) held; execute() {} } ${taskOf('new Job()')}`;
    const names = Array.from({ length: 17 }, (_, n) => `task${n}.js`);
    const files = Object.fromEntries(names.map((name) => [name, text.replace('NAME', name)]));
    const { grid, load } = await startTaskUnit(undefined, files);
    for (const name of names) await grid.execute((await load(name)).Task);
    expect(journal.lines()).to.eql(['task0.js']);
  });
});

describe('a task grid', () => {
  afterEach(stopAll);

  it('explains a wrong call', async () => {
    const grid = newGrid();
    const calls = [
      [() => grid.execute(Local), 'A task is a class with split() and reduce(), and Local has no split()'],
      [() => grid.execute(Run, 5), 'Run.split() must return an array of jobs, not 5'],
      [() => grid.execute(Run, [5]), 'Run.split() returned 5, which has no execute()'],
      [() => grid.execute(Run, [], 5000), 'options must be an object'],
      [() => grid.execute(Run, [], { timeOut: 1 }), 'timeOut is no option. Did you mean "timeout"?'],
      [async () => newGrid({ thread: 1 }), 'thread is no option. Did you mean "threads"?'],
      [() => grid.execute(Run, [], { signal: AbortSignal.abort(new Error('too late')) }), 'too late'],
    ];
    for (const [call, message] of calls) expect((await failureOf(call())).message).to.include(message);
  });

  it('ends a job that spins when it is stopped, also if its task has failed meanwhile', async () => {
    const [grid, journal] = [newGrid(), newJournal()];
    const failure = failureOf(grid.execute(Run, [job('doomed'), job('spin', journal.file)]));
    await until(() => journal.lines().length === 1);
    await grid.destroy();
    expect((await failure).message).to.equal('The task grid was stopped before the task had finished');
  });

  it('keeps its secret out of diagnostics', async () => {
    const problems = await problemsOf('<os-core:task-grid secret="hunter2" threads="0"/>');
    expect(problems).to.have.length(1);
    expect(problems[0]).to.include('threads').and.not.include('hunter2');
  });
});

class Local {
  execute() {
    return 'local';
  }
}
