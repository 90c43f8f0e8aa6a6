import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beansXml, writeUnit } from '../support/unit.ts';

const REPOSITORY = resolve(import.meta.dirname, '../..');

/** A project with Mocha and the package's files in its `node_modules`, where Node treats them as any dependency. */
export function installedProject() {
  const outer = writeUnit(undefined);
  symlinkSync(join(REPOSITORY, 'node_modules'), join(outer, 'node_modules'));
  const root = join(outer, 'project');
  const copy = join(root, 'node_modules/spaceunit');
  mkdirSync(copy, { recursive: true });
  for (const name of ['package.json', 'dist', 'schemas']) {
    cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
  }
  const mocha = join(root, 'node_modules/mocha');
  cpSync(join(REPOSITORY, 'node_modules/mocha'), mocha, { recursive: true });
  return { root, command: join(copy, 'dist/cli/main.js'), mocha: join(mocha, 'bin/mocha.js') };
}

/** Mocha requires a file before it imports it, and what Node makes of that depends on the file. */
export const MOCHA_TESTS = {
  'decorated.spec.ts': `
    import assert from 'node:assert/strict';
    import { Component, GigaSpace } from 'spaceunit';
    import { RecordingHandler, startUnit } from 'spaceunit/testing';
    import { Archiver } from './src/archiver';
    @Component class Local {}
    it('shares its classes with the unit', async () => {
      const unit = await startUnit('.', { replace: { handler: new RecordingHandler() } });
      const gigaSpace: GigaSpace = unit.getBean('gigaSpace');
      assert.ok(gigaSpace instanceof GigaSpace && unit.getBean('archiver') instanceof Archiver && new Local());
      await unit.stop();
    });`,
  'erasable.spec.ts': `
    import { StartOptions } from 'spaceunit';
    const options: StartOptions = {};
    it('imports a type without saying so', () => options);`,
  'awaiting.spec.ts': `
    const { Archiver } = await import('./src/archiver.js');
    it('awaits at its top level', () => new Archiver());`,
  'module.spec.js': `
    import { Archiver } from './src/archiver.ts';
    it('is JavaScript', () => new Archiver());`,
  'common.spec.cjs': `
    const { RecordingHandler } = require('spaceunit/testing');
    it('is CommonJS', () => new RecordingHandler());`,
  'failing.spec.ts': `interface Erased {
      line: 2;
    }
    it('fails', () => { throw new Error('on purpose'); });`,
};

/** A unit with a class of each kind, and no package.json to say what they are. It prints what it finds as JSON. */
export const MIXED_UNIT = {
  'pu.xml': beansXml(`
    <context:annotation-config/>
    <os-core:task-grid id="grid" threads="1"/>
    <bean id="common" class="./common.cjs#Common"/>
    <bean id="untyped" class="./untyped.js#Untyped"/>
    <bean id="modern" class="./modern.js#Modern"/>
    <bean id="decorated" class="./decorated.mjs#Decorated"/>
    <bean id="packaged" class="old-package#Packaged"/>
    <bean class="Report" init-method="print" autowire="byName"><property name="size" value="2"/></bean>`),
  'common.cjs': `exports.Common = class { document = require('./nested.cjs')(); cached = __filename in require.cache; };`,
  'nested.cjs': `const { SpaceDocument } = require('spaceunit'); module.exports = () => new SpaceDocument('Note');`,
  'untyped.js': `module.exports = { Untyped: class { kind = typeof require; } };`,
  'modern.js': `export class Modern { kind = typeof require; }`,
  'decorated.mjs': `import { Value } from 'spaceunit'; export class Decorated { @Value('\${word:hi}') word; }`,
  'node_modules/old-package/index.js': `exports.Packaged = require('./packaged');`,
  'node_modules/old-package/packaged.js': `module.exports = class { from = 'build'; };`,
  'node_modules/old-package/packaged.ts': `export default class { from = 'source'; }`,
  'task.ts': `import { isMainThread } from 'node:worker_threads';
    enum Kind { Works, Fails }
    class Job {
      constructor(private readonly kind: Kind) {}
      execute() {
        if (this.kind === Kind.Fails) throw new Error('on purpose');
        return { isMainThread };
      }
    }
    export class Task {
      split = () => [new Job(Kind.Works), new Job(Kind.Fails)];
      reduce = (results: unknown[]) => results;
    }`,
  'report.ts': `import { SpaceDocument, TaskGrid } from 'spaceunit';
    import { Task } from './task';
    const placeOf = (error: Error) => /\\w+\\.ts:\\d+/.exec(error.stack!)?.[0];
    export class Report {
      size!: number;
      grid!: TaskGrid;
      common; untyped; modern; decorated; packaged;
      async print() {
        const [done, failed] = await this.grid.execute(Task);
        console.log(JSON.stringify({
          places: [placeOf(new Error()), placeOf(failed.error)],
          job: done.data,
          size: this.size,
          common: [this.common.document instanceof SpaceDocument, this.common.cached],
          others: [this.untyped.kind, this.modern.kind, this.decorated.word, this.packaged.from],
        }));
      }
    }`,
  // What a tracing agent does. Node 26 warns of the call, which is the agent's business.
  'agent.mjs': `import { register } from 'node:module';
    process.noDeprecation = true;
    register('data:text/javascript,export const load = (url, context, next) => next(url, context)');
    process.noDeprecation = false;`,
};
