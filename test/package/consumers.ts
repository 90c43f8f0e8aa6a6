// The files of programs that use the installed package.

export const tsconfig = (compilerOptions, files) =>
  JSON.stringify({
    compilerOptions: { strict: true, skipLibCheck: false, module: 'nodenext', target: 'es2022', ...compilerOptions },
    files,
  });

/** An application with a build of its own, which shares a decorated class with the unit that it starts. */
export const APPLICATION = {
  'app/tweet.ts': `
    import { Archive, EventTemplate, SpaceClass, SpaceId, SQLQuery } from 'spaceunit';
    @SpaceClass()
    export class Tweet {
      @SpaceId id = 0;
      done = false;
    }
    @Archive
    export class Done {
      @EventTemplate template() { return new SQLQuery(Tweet, 'done = true'); }
    }`,
  'app/main.ts': `
    import { type GigaSpace } from 'spaceunit';
    import { RecordingHandler, startUnit, waitForIdle } from 'spaceunit/testing';
    import { Tweet } from './tweet.js';

    const handler = new RecordingHandler<Tweet>();
    const unit = await startUnit('pu.xml', { replace: { handler } });
    const gigaSpace = unit.getBean<GigaSpace>('gigaSpace');
    await gigaSpace.writeMultiple([1, 2].map((id) => Object.assign(new Tweet(), { id, done: id === 2 })));
    await waitForIdle(unit);
    const left: Tweet | undefined = await gigaSpace.takeById(Tweet, 1);
    await unit.stop();
    console.log(left?.id, handler.entries.map((tweet) => tweet instanceof Tweet && tweet.id));`,
};

export const APPLICATION_BEANS = `
  <os-archive:annotation-support/>
  <os-core:embedded-space id="space" space-name="tweets"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <os-archive:sqlite-archive-handler id="handler" file="tweets.db"/>
  <bean class="./built/tweet.js#Done"/>`;
