import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';
import { serverOrSkip, startValkey } from '../support/servers/index.ts';
import { startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.ts';

const HANDLER = `
  import { EntryRejectedError } from 'spaceunit';
  export class Handler {
    stored = [];
    isStrict = true;
    supportsBatchArchiving() { return true; }
    archive(documents) {
      if (this.isStrict && documents.some(({ properties }) => properties.bad)) throw new EntryRejectedError('bad');
      this.stored.push(...documents.map(({ properties }) => properties.id));
    }
  }`;

const DATABASE = `
  import { SpaceDocument, UnavailableError } from 'spaceunit';
  export class Database {
    rows = '';
    stored = [];
    isDown = false;
    async *initialLoad() { yield* this.rows.split(' ').map((id) => new SpaceDocument('Row', { id: Number(id) })); }
    synchronize(changes) {
      if (this.isDown) throw new UnavailableError('down');
      this.stored.push(...changes.map(({ id }) => id));
    }
  }`;

const xmlOf = ({ space, container = 'archiver', type = 'Event', isStrict = true, declarations = '' }) => `
  <os-core:embedded-space id="space" space-name="${space}">${declarations}</os-core:embedded-space>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <bean id="handler" class="./handler.mjs#Handler" p:isStrict="${isStrict}"/>
  <os-archive:archive-container id="${container}" giga-space="gigaSpace" archive-handler="handler">
    <os-core:sql-query class-name="${type}" where="keep IS NULL"/>
  </os-archive:archive-container>`;

/** Gives the way to start one version of a unit after another over the same storage. */
function versionsOn(placement) {
  const space = randomUUID();
  return async (shape = {}, adopt = [], files = {}) => {
    await stopUnits();
    const unit = await startUnit(
      xmlOf({ space, ...shape }),
      { 'handler.mjs': HANDLER, 'package.json': '{"name":"events"}', ...files },
      { ...placement, adopt },
    );
    await unit.idle();
    const gigaSpace = unit.getBean('gigaSpace');
    return {
      space,
      gigaSpace,
      warnings: unit.log
        .filter(({ level, message }) => level === 'warn' && /adopt/i.test(message))
        .map(({ message }) => message),
      stored: unit.instances.flatMap((one) => one.getBean('handler').stored),
      read: async (type) =>
        (await gigaSpace.readMultiple(type)).map(({ properties }) => properties).sort((a, b) => a.id - b.id),
      async write(type, rows, options) {
        await gigaSpace.writeMultiple(
          rows.map((row) => new SpaceDocument(type, row)),
          options,
        );
        await unit.idle();
      },
    };
  };
}

const onDisk = () => versionsOn({ dataDir: writeUnit(undefined) });

function describeRenames(versions) {
  it('are reported and adopted after a container is renamed', async () => {
    const start = versions();
    await (
      await start()
    ).write('Event', [
      { id: 2, bad: true },
      { id: 4, bad: true },
    ]);
    expect((await start({}, ['container:archiver'])).warnings).to.eql([]);
    const renamed = { container: 'other', isStrict: false };
    const reported = await start(renamed);
    expect(reported.stored).to.eql([]);
    expect(reported.warnings.join()).to.match(/^2 entries are parked .* --adopt container:archiver$/);
    const adopting = await start(renamed, ['container:archiver']);
    expect(adopting.stored).to.have.members([2, 4]);
    expect(adopting.warnings).to.eql([]);
  });

  it('are reported and adopted after a type is renamed, parked ones too, and none is overwritten', async () => {
    const start = versions();
    await (await start()).write('Event', [{ id: 2, bad: true }, ...[4, 6, 8].map((id) => ({ id, keep: 'old' }))]);
    const renamed = { type: 'Happening', isStrict: false };
    const reported = await start(renamed);
    expect(reported.warnings.join()).to.match(/^4 entries are .* --adopt type:Event=Happening$/);
    await reported.write('Happening', [
      { id: 6, keep: 'new' },
      { id: 8, keep: 'old' },
    ]);

    const adopting = await start(renamed, ['type:Event=Happening']);
    expect(adopting.stored).to.eql([2]);
    expect(await adopting.read('Happening')).to.eql([
      { id: 4, keep: 'old' },
      { id: 6, keep: 'new' },
      { id: 8, keep: 'old' },
    ]);
    expect(await adopting.read('Event')).to.eql([{ id: 6, keep: 'old' }]);
    expect(adopting.warnings[0]).to.include('Adopted 3 entries of the type "Event", and left 1 under the old name');
  });

  it('keep their leases', async () => {
    const start = versions();
    const first = await start();
    await first.write('Event', [{ id: 2, keep: true }], { lease: 3_600_000 });
    await first.write('Event', [{ id: 4, keep: true }]);
    const { gigaSpace } = await start({ type: 'Happening' }, ['type:Event=Happening']);
    const call = { timeout: 0, access: 'read-committed', max: Infinity };
    const [leased, lasting] = await gigaSpace.store.findByIds(gigaSpace.space.types.of('Happening'), [2, 4], call);
    expect(leased.expiresAt - Date.now()).to.be.within(3_000_000, 3_601_000);
    expect(lasting.expiresAt).to.equal(undefined);
  });

  it('keep their stamps, by which an archive knows a newer version', async () => {
    const start = versions();
    const stampsIn = async ({ gigaSpace }, type) => {
      const call = { timeout: 0, access: 'read-committed', max: Infinity };
      return (await gigaSpace.store.findByIds(gigaSpace.space.types.of(type), [1, 2, 3], call)).map(
        ({ stamp }) => stamp,
      );
    };
    const first = await start();
    await first.write(
      'Event',
      [1, 2, 3].map((id) => ({ id, keep: true })),
    );
    const stamps = await stampsIn(first, 'Event');
    await start({ type: 'Happening' }, ['type:Event=Happening']);
    expect(await stampsIn(await start({ type: 'Happening' }), 'Happening')).to.eql(stamps);
  });

  it('do not include a type that is simply kept', async () => {
    const start = versions();
    const first = await start();
    await first.write('Event', [{ id: 2 }, { id: 4, keep: true }]);
    await first.write('Customer', [{ id: 2 }]);
    expect((await start()).warnings).to.eql([]);
  });
}

describe('stranded entries', () => {
  afterEach(stopUnits);

  describe('in a data directory', () => {
    describeRenames(onDisk);

    it('are reported and adopted after a space is renamed, in their order', async () => {
      const start = onDisk();
      const first = await start();
      const ids = Array.from({ length: 1200 }, (_, n) => 2000 - n);
      await first.write(
        'Later',
        ids.map((id) => ({ id })),
      );
      await first.write('Event', [{ id: 1, bad: true }]);
      const renamed = { space: 'new name', isStrict: false };
      const order = `space:${first.space}=new name`;
      expect((await start(renamed)).warnings.join()).to.match(new RegExp(`^1,201 entries are .* --adopt '${order}'$`));
      expect((await start(renamed, [order])).stored).to.eql([1]);
      const again = await start({ ...renamed, type: 'Later' }, [order]);
      expect(again.stored).to.eql(ids);
      expect(again.warnings).to.eql([]);
    });

    it("bring a renamed space's unstored changes along, and no copy of a row that is gone", async () => {
      const dataDir = writeUnit(undefined);
      const start = async (name, rows, adopt = []) => {
        await stopUnits();
        const xml = `<bean id="db" class="./db.mjs#Database" p:rows="${rows}"/>
          <os-core:embedded-space id="space" space-name="${name}" space-data-source="db" space-sync-endpoint="db">
            <os-core:write-behind shutdown-timeout="50"/>
          </os-core:embedded-space>
          <os-core:giga-space id="gigaSpace" space="space"/>`;
        return startUnit(xml, { 'db.mjs': DATABASE }, { dataDir, adopt });
      };
      const before = await start('old', '1 2');
      before.getBean('db').isDown = true;
      await before.getBean('gigaSpace').write(new SpaceDocument('Row', { id: 3 }));

      const after = await start('new', '1', ['space:old=new']);
      await after.idle();
      const rows = await after.getBean('gigaSpace').readMultiple('Row');
      expect(rows.map(({ properties }) => properties.id)).to.have.members([1, 3]);
      expect(after.getBean('db').stored).to.eql([3]);
      expect(after.log.filter(({ level }) => level === 'warn')).to.eql([]);
    });

    it('include the instances of a class that is gone, and not those of one that is unused so far', async () => {
      const start = onDisk();
      const first = await start();
      await first.write('Event', [{ id: 1 }]);
      class Customer {
        id = 1;
      }
      await first.gigaSpace.write(new Customer());
      // Takes them to a name under which this process has never met a class.
      await start({}, ['type:Customer=Client']);
      expect((await start()).warnings.join())
        .to.include('1 entry is')
        .and.include('--adopt type:Client=NEW');
      expect((await start({}, [], { 'client.mjs': 'export class Client {}' })).warnings).to.eql([]);
      expect((await start({ declarations: '<os-core:space-type type-name="Client"/>' })).warnings).to.eql([]);
    });

    for (const [order, message, dataDir = 'unused'] of [
      ['type:Event', 'takes container:OLD'],
      ['space:old=evnts', 'Did you mean'],
      ['space:events=other', 'is a space of the unit'],
      ['container:old', 'needs a data directory or a grid', false],
    ]) {
      it(`are not adopted by ${order}`, async () => {
        const options = { dataDir, adopt: [order] };
        const error = await startFailure(xmlOf({ space: 'events' }), { 'handler.mjs': HANDLER }, options);
        expect(error.message).to.include(message);
      });
    }
  });

  describe('on a grid of two partitions', () => {
    let server;
    before(async function () {
      server = await serverOrSkip(this, () => startValkey({ crashSafe: true }));
    });
    after(() => server?.stop());

    describeRenames(() => versionsOn({ grid: server.url, partitions: 2 }));
  });
});
