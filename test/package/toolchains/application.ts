// A small TypeScript service that shares its classes with the unit that it starts.
import { beansXml } from '../../support/unit.ts';

/** `alias` is how the unit's classes import the folder `src`. */
export const application = (alias = '.') => ({
  'pu.xml': beansXml(`
    <context:component-scan base-package="./src"/>
    <os-archive:annotation-support/>
    <os-core:embedded-space id="space" space-name="tweets"/>
    <os-core:giga-space id="gigaSpace" space="space"/>
    <os-archive:sqlite-archive-handler id="handler" file="tweets.db"/>
    <bean id="limits" class="Limits"><property name="most" value="5"/><property name="tags" value="a+"/></bean>`),
  'src/tweet.ts': `
    import { SpaceClass, SpaceId } from 'spaceunit';
    @SpaceClass()
    export class Tweet {
      @SpaceId id: number = 0;
      done = false;
      sent = new Date(0);
    }`,
  'src/limits.ts': 'export class Limits { most = 0; tags!: RegExp; }',
  'src/archiver.ts': `
    import { Archive, Autowired, EventTemplate, SQLQuery } from 'spaceunit';
    import { Limits } from '${alias}/limits.js';
    import { Tweet } from '${alias}/tweet.js';
    @Archive
    export class Archiver {
      @Autowired limits!: Limits;
      @EventTemplate due() { return new SQLQuery(Tweet, 'done = true'); }
    }`,
  'src/job.ts': `
    import assert from 'node:assert/strict';
    import { GigaSpace, ProcessingUnit } from 'spaceunit';
    import { waitForIdle } from 'spaceunit/testing';
    import { Archiver } from './archiver.js';
    import { Limits } from './limits.js';
    import { Tweet } from './tweet.js';

    export const start = () => ProcessingUnit.start('pu.xml', process.env.GIVEN ? { classes: [Archiver, Limits, Tweet] } : {});

    export async function feed(unit: ProcessingUnit) {
      const tweets = [1, 2, 3].map((id) => Object.assign(new Tweet(), { id, done: id > 1 }));
      await unit.getBean(GigaSpace).writeMultiple(tweets);
      await waitForIdle(unit, { timeout: 120_000 });
      assert.equal(unit.getBean(Archiver).limits, unit.getBean(Limits));
      assert.equal(unit.getBean(Limits).most, 5);
      // Only the source has this type.
      if (!process.env.GIVEN) assert.equal(unit.getBean(Limits).tags.source, 'a+');
    }

    export async function findAfterRestart() {
      const unit = await start();
      try {
        const held = await unit.getBean(GigaSpace).takeById(Tweet, 1);
        assert.ok(held instanceof Tweet);
        assert.deepEqual(held, Object.assign(new Tweet(), { id: 1 }));
      } finally {
        await unit.stop();
      }
    }

    export async function job() {
      const unit = await start();
      await feed(unit).finally(() => unit.stop());
      await findAfterRestart();
    }`,
  'src/main.ts': `import { job } from './job.js'; void job();`,
});

export const testFile = (runner) => ({
  'src/job.test.ts': `
    import { test } from '${runner}';
    import { job } from './job.js';
    test('archives', job);`,
});

export const NEST = {
  'src/main.ts': `
    import { Injectable, Module, type OnApplicationShutdown } from '@nestjs/common';
    import { NestFactory } from '@nestjs/core';
    import { ProcessingUnit } from 'spaceunit';
    import { feed, findAfterRestart, start } from './job';

    @Injectable()
    class Tweets implements OnApplicationShutdown {
      constructor(readonly unit: ProcessingUnit) {}
      onApplicationShutdown() { return this.unit.stop(); }
    }

    @Module({ providers: [{ provide: ProcessingUnit, useFactory: start }, Tweets] })
    class AppModule {}

    void NestFactory.createApplicationContext(AppModule, { logger: ['error'] }).then(async (app) => {
      await feed(app.get(Tweets).unit).finally(() => app.close());
      await findAfterRestart();
    });`,
};

export const JEST_CONFIG = {
  'jest.config.json': JSON.stringify({
    extensionsToTreatAsEsm: ['.ts'],
    transform: { '\\.ts$': ['ts-jest', { useESM: true, tsconfig: { module: 'esnext', moduleResolution: 'bundler' } }] },
    moduleNameMapper: { '^(\\.\\.?/.*)\\.js$': '$1' },
  }),
};
