import { cpSync } from 'node:fs';
import { expect } from 'chai';
import {
  ArchivePollingContainer,
  ChangeSet,
  EntryLockedError,
  EntryRejectedError,
  SpaceDocument,
  SQLQuery,
  UnavailableError,
} from 'spaceunit';
import { until } from '../events/rig.ts';
import { expectRejection, openSpace, temporaryFolder } from '../support/spaces.js';
import { Model } from './model.ts';

const IDS = [0, 1, 2, 3, 4, 5, 'a', 'b'];
const documentOf = (version) => new SpaceDocument('Event', { ...version });
const versionsOf = (entries) => entries.map(({ properties }) => properties);

/** Each step does one thing to the product and the same to the model. `check` then holds one against the other. */
export class Simulation {
  model = new Model();
  #serial = 0;
  #placement;
  #random;
  #opened;
  #container;
  #letsGo = false;
  /** The handler's call that waits for a step to answer it. */
  #call;
  #transaction;

  constructor(placement, random) {
    this.#placement = placement;
    this.#random = random;
  }

  get #gigaSpace() {
    return this.#opened.gigaSpace;
  }

  async open() {
    this.#opened = await openSpace(this.#placement);
    await this.toggleArchiver();
  }

  async close() {
    if (this.#container) await this.toggleArchiver();
    await this.#opened.space.destroy();
    this.model.staged.clear();
    this.#transaction = undefined;
  }

  async write() {
    const version = this.#newVersion();
    const writing = this.#gigaSpace.write(documentOf(version), {
      timeout: 0,
      lease: this.#pick([Infinity, 3_600_000]),
    });
    if (this.model.isLocked(version.id)) return expectRejection(writing, EntryLockedError);
    await writing;
    this.model.write(version);
  }

  async writeMultiple() {
    // Each id once: a grid writes its versions in turn, and the archiver could claim one in between.
    const ids = this.#random.shuffled(IDS).slice(0, 4);
    const versions = ids.filter((id) => !this.model.isLocked(id)).map((id) => ({ ...this.#newVersion(), id }));
    await this.#gigaSpace.writeMultiple(versions.map(documentOf));
    for (const version of versions) this.model.write(version);
  }

  async upsert() {
    const { id, serial, due } = this.#newVersion();
    if (this.model.isLocked(id)) return;
    const changes = new ChangeSet().set('serial', serial).set('due', due);
    expect(await this.#gigaSpace.change(documentOf({ id }), changes, { upsert: true })).to.equal(1);
    this.model.write({ id, serial, due });
  }

  async take() {
    const id = this.#pick(IDS);
    const expected = this.model.isLocked(id) ? undefined : this.model.committed.get(id);
    expect((await this.#gigaSpace.takeById('Event', id))?.properties).to.deep.equal(expected);
    if (expected) this.model.remove(id, 'taken');
  }

  async letExpire() {
    const version = { ...this.#newVersion(), due: false };
    if (this.model.isLocked(version.id)) return;
    await this.#gigaSpace.write(documentOf(version), { lease: 1 });
    await until(async () => !(await this.#gigaSpace.readById('Event', version.id)));
    this.model.write(version);
    this.model.remove(version.id, 'expired');
  }

  async writeInTransaction() {
    const version = this.#newVersion();
    if (this.model.isClaimed(version.id)) return;
    await this.#inTransaction(() => this.#gigaSpace.write(documentOf(version)));
    this.model.staged.set(version.id, { ...this.model.staged.get(version.id), written: version });
  }

  async takeInTransaction() {
    const version = this.#pick([...this.model.committed.values()].filter(({ id }) => !this.model.isLocked(id)));
    if (!version) return;
    expect((await this.#inTransaction(() => this.#gigaSpace.takeById('Event', version.id))).properties).to.deep.equal(
      version,
    );
    this.model.staged.set(version.id, { took: true });
  }

  async commit() {
    await this.#transaction?.commit();
    this.#transaction = undefined;
    this.model.commit();
  }

  async rollback() {
    await this.#transaction?.rollback();
    this.#transaction = undefined;
    this.model.staged.clear();
  }

  async handlerStores() {
    await this.#answer(undefined, ({ id }) => this.model.remove(id, 'archived'));
  }

  async handlerIsDown() {
    await this.#answer(new UnavailableError('down'), ({ id }) => this.#letsGo && this.model.remove(id, 'letGo'));
  }

  async handlerRejectsOne() {
    const entry = this.#pick(this.#call?.entries ?? []);
    await this.#answer(
      new EntryRejectedError('bad', { rejections: [{ entry, error: new Error('bad') }] }),
      (version) => {
        if (version.id !== entry.properties.id) this.model.remove(version.id, 'archived');
        else if (this.#letsGo) this.model.remove(version.id, 'letGo');
        else this.model.park(version);
      },
    );
  }

  async replay() {
    const { parked } = this.model;
    const isAlone = ({ id }) => !this.model.isLocked(id) && parked.filter((other) => other.id === id).length === 1;
    const version = this.#pick(parked.filter(isAlone));
    if (version && this.#container)
      expect(await this.#container.replay(version.id)).to.equal(this.model.replay(version));
  }

  async discard() {
    const id = this.#pick(IDS);
    if (this.#container) expect(await this.#container.discard(id)).to.equal(this.model.discard(id));
  }

  async toggleArchiver() {
    if (this.#container) {
      await this.#container.destroy();
      this.#container = this.#call = undefined;
      this.model.batch = [];
      return;
    }
    this.#letsGo = this.#random.chance(0.25);
    const archive = (entries) => new Promise((resolve, reject) => (this.#call = { entries, resolve, reject }));
    this.#container = new ArchivePollingContainer({
      name: 'archiver',
      gigaSpace: this.#gigaSpace,
      logger: this.#opened.logger,
      template: new SQLQuery('Event', 'due = true'),
      archiveHandler: { supportsBatchArchiving: () => true, archive },
      exceptionHandler: this.#letsGo ? () => {} : undefined,
      batchSize: 3,
      maxAttempts: 1,
      recoveryInterval: 1,
      shutdownTimeout: 0,
    });
    await this.#container.start();
  }

  async restart() {
    if (!this.#placement.dataDir && !this.#placement.grid) return;
    await this.close();
    await this.open();
  }

  /** Goes on from the files as they are this moment, as after kill -9. */
  async crash() {
    if (!this.#placement.dataDir) return;
    // Nothing acknowledges an expiry, so a write has to show that the disk has caught up.
    await this.#gigaSpace.write(new SpaceDocument('Barrier', { id: 1 }));
    const dataDir = temporaryFolder();
    cpSync(this.#placement.dataDir, dataDir, { recursive: true });
    this.#placement = { ...this.#placement, dataDir };
    await this.restart();
  }

  async check() {
    const { model } = this;
    if (this.#container && model.batch.length === 0 && model.archivable.length > 0) {
      await until(() => this.#call);
      const given = versionsOf(this.#call.entries);
      expect(model.archivable).to.include.deep.members(given);
      model.batch = given;
    }
    expect(versionsOf(this.#call?.entries ?? [])).to.deep.equal(model.batch);

    expect(versionsOf(await this.#gigaSpace.readMultiple('Event'))).to.have.deep.members(model.visible);
    if (this.#container) {
      expect((await this.#container.parked()).map(({ entry }) => entry.properties)).to.have.deep.members(model.parked);
    }
    const line = (await this.#opened.space.ledger()).find(({ typeName }) => typeName === 'Event');
    if (!line) return void expect(model.counts.written).to.equal(0);
    const { typeName: _, written, ...places } = line;
    expect(Object.values(places).reduce((sum, count) => sum + count)).to.equal(written);
    expect({ written, ...places }).to.deep.equal(model.ledgerLine);
  }

  /** Ends the handler's call, waits for its batch to end, and tells the model the fate of each version. */
  async #answer(error, settle) {
    const call = this.#call;
    if (!call) return;
    this.#call = undefined;
    if (error) call.reject(error);
    else call.resolve();
    await until(() => this.#call ?? this.#container.stats().inFlight === 0);
    for (const version of this.model.batch.splice(0)) settle(version);
  }

  #inTransaction(work) {
    return (this.#transaction ??= this.#opened.manager.begin()).run(work);
  }

  #newVersion() {
    return { id: this.#pick(IDS), serial: ++this.#serial, due: this.#random.chance(0.6) };
  }

  #pick(items) {
    return items[this.#random.between(0, items.length)];
  }
}
