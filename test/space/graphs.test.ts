import { expect } from 'chai';
import { InvalidEntryError, Reference, ReferenceList, SpaceClass, SpaceDocument, SpaceId } from 'spaceunit';
import {
  closeSpaces,
  describeEachStore,
  expectRejection,
  idsOf,
  item,
  openSpace,
  temporaryFolder,
} from '../support/spaces.js';

@SpaceClass
class Address {
  constructor(readonly city) {}
}

@SpaceClass({ name: 'shop.Order' })
class Order {
  @SpaceId id = 1;
  billing = new Address('Oslo');
  shipping = this.billing;
  notes = [{ order: this }];
  lines = new ReferenceList('Item', 'orderId', this.id);
  buyer = new Reference('Buyer', 'b');
}

const VALUES = {
  text: 'é😀\ud800\0',
  numbers: [-0, NaN, Infinity, 0.1, 2n ** 80n],
  date: new Date(1),
  bytes: [Buffer.from('ab'), new Uint8Array([1]), new Float64Array([0.5])],
  collections: [new Map([[1, { a: 1 }]]), new Set(['x']), /a/g],
  absent: [null, undefined],
  document: new SpaceDocument('Inner', { a: 1 }),
};

function expectWholeOrder(order) {
  expect(order).to.be.instanceOf(Order);
  expect(order.billing).to.be.instanceOf(Address).and.equal(order.shipping);
  expect(order.notes[0].order).to.equal(order);
  expect(order.lines).to.be.instanceOf(ReferenceList);
  expect(order.buyer).to.be.instanceOf(Reference);
}

describeEachStore('An object graph', (open) => {
  it('is copied on the way in and on the way out', async () => {
    const { gigaSpace } = await open();
    const make = () => item(1, { user: { tags: ['a'] }, at: new Date(1), bytes: Buffer.from('a') });
    const spoil = ({ properties }) => [
      properties.user.tags.push('b'),
      properties.at.setTime(2),
      properties.bytes.fill(0),
    ];
    const written = make();
    await gigaSpace.write(written);
    spoil(written);
    spoil(await gigaSpace.read('Item'));
    expect(await gigaSpace.read('Item')).to.deep.equal(make());
  });

  it('keeps its values, classes, shared objects and cycles', async () => {
    const { gigaSpace } = await open();
    const looped = item(2);
    await gigaSpace.writeMultiple([new Order(), item(1, VALUES), looped.setProperty('self', looped)]);
    expectWholeOrder(await gigaSpace.read(Order));
    const [values, loop] = await gigaSpace.readByIds('Item', [1, 2]);
    expect(values).to.deep.equal(item(1, VALUES));
    expect(loop.properties.self).to.equal(loop);
  });

  it('is refused by name where it holds what cannot be copied', async () => {
    class Secret {
      #code = 1;
      code = () => this.#code;
    }
    const { gigaSpace } = await open();
    for (const [value, message] of [
      [() => {}, /"odd" holds a function/],
      [new WeakMap(), /"odd" holds a WeakMap/],
      [new Secret(), /"odd" holds a Secret, whose #private/],
    ]) {
      await expectRejection(gigaSpace.write(item(1, { odd: { deep: [value] } })), InvalidEntryError, message);
    }
  });

  it('with a very large collection gets one warning that points to ReferenceList', async () => {
    const { gigaSpace, warnings } = await open();
    await gigaSpace.writeMultiple([1, 2].map((id) => item(id, { children: Array(20_000).fill(0) })));
    expect(warnings()).to.have.length(1);
    expect(warnings()[0]).to.match(/"children".*20000 elements.*ReferenceList/);
  });

  it('loads references on demand', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([new Order(), new SpaceDocument('Buyer', { id: 'b' })]);
    const { buyer } = await gigaSpace.read(Order);
    expect(await buyer.load(gigaSpace)).to.deep.equal(new SpaceDocument('Buyer', { id: 'b' }));
    const loaded = await Reference.loadAll(gigaSpace, [new Reference(Order, 1), buyer, new Reference(Order, 2)]);
    expect(loaded.map((entry) => entry?.constructor)).to.deep.equal([Order, SpaceDocument, undefined]);
  });

  it('adds to a reference list without rewriting the owner or the other children, and loads it in batches', async () => {
    const { gigaSpace } = await open({ versioned: true });
    await gigaSpace.writeMultiple([new Order(), item('stranger', { orderId: 2 })]);
    const { lines } = await gigaSpace.read(Order);
    await lines.add(
      gigaSpace,
      [5, 4, 3, 2].map((id) => item(id)),
    );
    await lines.add(gigaSpace, item(1));

    const batches = [];
    const readByIds = gigaSpace.readByIds.bind(gigaSpace);
    gigaSpace.readByIds = (type, ids) => (batches.push(ids), readByIds(type, ids));
    const children = [];
    for await (const child of lines.load(gigaSpace, { batchSize: 2 })) children.push(child);
    expect(idsOf(children)).to.deep.equal([5, 4, 3, 2, 1]);
    expect(batches).to.deep.equal([[5, 4], [3, 2], [1]]);
    expect(children.map(({ version }) => version)).to.deep.equal([1, 1, 1, 1, 1]);
    expect((await gigaSpace.read(new SpaceDocument('shop.Order'))).version).to.equal(1);
  });
});

describe('An object graph', () => {
  afterEach(closeSpaces);

  function chain(length) {
    let head = null;
    for (let link = 0; link < length; link++) head = { next: head };
    return item(1, { head });
  }

  it('comes back whole from disk', async () => {
    const dataDir = temporaryFolder();
    const before = await openSpace({ dataDir });
    await before.gigaSpace.writeMultiple([new Order(), item(1, VALUES)]);
    await before.space.destroy();
    const { gigaSpace } = await openSpace({ dataDir });
    expectWholeOrder(await gigaSpace.read('shop.Order'));
    expect(await gigaSpace.read('Item')).to.deep.equal(item(1, VALUES));
  });

  it('keeps its cycles through a partial update', async () => {
    const { gigaSpace } = await openSpace();
    await gigaSpace.write(new Order());
    await gigaSpace.write(new Order(), { mode: 'partial-update' });
    expectWholeOrder(await gigaSpace.read(Order));
  });

  it('keeps its classes, lists and dates in a projection', async () => {
    const { gigaSpace } = await openSpace();
    const kept = { address: new Address('Oslo'), tags: ['a'], at: new Date(0) };
    await gigaSpace.write(item(1, kept));
    const { properties } = await gigaSpace.read('Item', { projections: ['address.city', 'tags.name', 'at.year'] });
    expect(properties).to.deep.equal(kept);
    expect(properties.address).to.be.instanceOf(Address);
    await expectRejection(gigaSpace.read('Item', { projections: 'at' }), Error, /projections must be an array/);
  });

  it('has no reference list without an owner', () => {
    expect(() => new ReferenceList('Item', 'orderId', undefined)).to.throw(InvalidEntryError, /"orderId".* no value/);
  });

  it('does not load a child that has moved to another owner', async () => {
    const { gigaSpace } = await openSpace();
    const list = new ReferenceList('Item', 'orderId', 1);
    await list.add(gigaSpace, [item(1), item(2)]);
    const children = [];
    for await (const child of list.load(gigaSpace, { batchSize: 1 })) {
      children.push(child);
      await new ReferenceList('Item', 'orderId', 2).add(gigaSpace, item(2));
    }
    expect(idsOf(children)).to.deep.equal([1]);
  });

  it('may be deeper than the stack in memory', async () => {
    const { gigaSpace } = await openSpace();
    await gigaSpace.write(chain(100_000));
    let length = 0;
    for (let link = (await gigaSpace.read('Item')).properties.head; link; link = link.next) length++;
    expect(length).to.equal(100_000);
  });

  it('is refused by a durable space if it is too deep to be read back', async () => {
    const dataDir = temporaryFolder();
    const before = await openSpace({ dataDir });
    await expectRejection(before.gigaSpace.write(chain(1001)), InvalidEntryError, /more than 1000 levels/);
    await before.gigaSpace.write(chain(999));
    await before.space.destroy();
    expect((await openSpace({ dataDir })).space.size).to.equal(1);
  });
});
