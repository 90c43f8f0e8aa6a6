import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import { ProcessingUnit, SpaceDocument, validate } from 'spaceunit';
import { RecordingHandler, startUnit as startInTest, waitForIdle } from 'spaceunit/testing';
import { recordingLogger, startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.ts';

const SPACE = '<os-core:embedded-space id="space" space-name="s"/><os-core:giga-space id="gigaSpace" space="space"/>';

/** Each Raw becomes an Event, which is archived. The archiver comes first, so it is idle when a stop begins. */
const chain = (attributes = '') => `${SPACE}
  <bean id="work" class="./work.mjs#Work"/>
  <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="work" ${attributes}>
    <os-core:sql-query class-name="Event" where=""/>
  </os-archive:archive-container>
  <os-events:polling-container id="parser" giga-space="gigaSpace">
    <os-core:sql-query class-name="Raw" where=""/>
    <os-events:listener ref="work"/>
  </os-events:polling-container>`;

const WORK = {
  'work.mjs': `
    import { setTimeout as delay } from 'node:timers/promises';
    import { SpaceDocument, UnavailableError } from 'spaceunit';
    export class Work {
      stored = [];
      outages = 0;
      async onEvent({ properties }) { await delay(1); return new SpaceDocument('Event', properties); }
      supportsBatchArchiving() { return true; }
      archive(events) {
        if (this.outages-- > 0) throw new UnavailableError('down');
        this.stored.push(...events);
      }
    }`,
};

const documents = (type, count) => Array.from({ length: count }, (_, id) => new SpaceDocument(type, { id }));

describe("a unit's entries", () => {
  afterEach(stopUnits);

  it('are kept in its root by default', async () => {
    const root = writeUnit(SPACE);
    for (const expected of [0, 1]) {
      await using unit = await ProcessingUnit.start(root, { logger: recordingLogger() });
      expect(await unit.getBean('gigaSpace').count('Event')).to.equal(expected);
      await unit.getBean('gigaSpace').write(new SpaceDocument('Event', {}));
    }
    expect(readdirSync(root)).to.have.members(['pu.xml', '.spaceunit']);
  });

  it('take no folder in memory, in a test, in a validation, or in a unit without a space', async () => {
    const [root, spaceless] = [writeUnit(SPACE), writeUnit('')];
    await (await ProcessingUnit.start(root, { dataDir: false })).stop();
    await (await startInTest(root)).stop();
    await validate(root);
    await (await ProcessingUnit.start(spaceless)).stop();
    expect([readdirSync(root), readdirSync(spaceless)]).to.eql([['pu.xml'], ['pu.xml']]);
  });

  it('need a root that can be written, or the start says what to do', async () => {
    const { message } = await startFailure(SPACE, { '.spaceunit': 'a file' }, { dataDir: undefined });
    expect(message).to.include('.spaceunit').and.include('--data-dir').and.include('--in-memory');
  });

  describe('in memory', () => {
    it('are drained through a chain of containers at a stop, also past an outage', async () => {
      const unit = await startUnit(chain('recovery-interval="20"'), WORK, { waitsForRetries: true });
      const work = Object.assign(unit.getBean('work'), { outages: 2 });
      await unit.getBean('gigaSpace').writeMultiple(documents('Raw', 50));
      await unit.stop();
      expect(work.stored).to.have.length(50);
    });

    it('do not hold up a stop for a container that is paused', async () => {
      const unit = await startUnit(chain('shutdown-timeout="600000"'), WORK, { waitsForRetries: true });
      await unit.getBean('archiver').stop();
      await unit.getBean('gigaSpace').writeMultiple(documents('Raw', 3));
      await unit.stop();
      expect(unit.getBean('parser').stats().processed).to.equal(3);
      expect(unit.getBean('work').stored).to.eql([]);
    });

    it("do not hold up a test's stop for a handler that fails", async () => {
      const root = writeUnit(chain('shutdown-timeout="600000"'), WORK);
      const unit = await startInTest(root, { logger: recordingLogger() });
      unit.getBean('work').outages = Infinity;
      await unit.getBean('gigaSpace').writeMultiple(documents('Event', 3));
      await unit.stop();
      expect(unit.getBean('archiver').stats().failures).to.be.above(0);
    });
  });
});

describe('a misspelt option', () => {
  const cases = {
    dataDir: () => ProcessingUnit.start('.', { datadir: 'data' }),
    schemaOnly: () => validate('.', { schemaonly: true }),
    replace: () => startInTest('.', { replaces: {} }),
    timeout: () => waitForIdle(undefined, { timeOut: 1 }),
    batching: async () => new RecordingHandler({ batchng: false }),
  };
  for (const [meant, call] of Object.entries(cases)) {
    it(`is refused, with a hint of ${meant}`, async () => {
      expect((await call().catch((error) => error)).message).to.match(
        new RegExp(`is no option\\. Did you mean "?${meant}`),
      );
    });
  }
});
