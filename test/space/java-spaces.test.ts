import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import {
  EmbeddedSpaceConfigurer,
  EntryAlreadyInSpaceError,
  GigaSpaceConfigurer,
  IdQuery,
  IdsQuery,
  SpaceProxyConfigurer,
  SQLQuery,
  UrlSpaceConfigurer,
  WriteModifiers,
} from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { expectRejection, item } from '../support/spaces.js';
import { recordingLogger } from '../support/unit.js';

describe("Java's configurers", () => {
  const made = [];
  let logger, name;
  const kept = (configurer) => (made.unshift(configurer), configurer.logger(logger));

  beforeEach(() => ([logger, name] = [recordingLogger(), `test-${randomUUID()}`]));
  afterEach(async () => {
    for (const configurer of made.splice(0)) await configurer.close();
  });

  it('start a space by its URL, and find it by a jini: URL or by its name', async () => {
    const own = await new GigaSpaceConfigurer(kept(new UrlSpaceConfigurer(`/./${name}`)).space())
      .defaultWriteModifiers(WriteModifiers.WRITE_ONLY)
      .defaultIsolationLevel(2)
      .gigaSpace();
    await own.write(item(1));
    await expectRejection(own.write(item(1)), EntryAlreadyInSpaceError);

    for (const finder of [new UrlSpaceConfigurer(`jini://*/*/${name}?timeout=100`), new SpaceProxyConfigurer(name)]) {
      const found = await new GigaSpaceConfigurer(kept(finder)).gigaSpace();
      expect([found.getSpaceName(), await found.count('Item')]).to.eql([name, 1]);
    }
  });

  it('say what has no effect, and refuse what they cannot do', async () => {
    await kept(new UrlSpaceConfigurer(`/./${name}?groups=test`)).create();
    expect(logger.lines.map(({ message }) => message).join()).to.match(/lookupGroups has no effect/);

    expect(() => new UrlSpaceConfigurer('orders')).to.throw(/must be \/\.\/name/);
    expect(() => new UrlSpaceConfigurer('/./orders?mirror=true')).to.throw(/parameter mirror/);
    expect(() => new EmbeddedSpaceConfigurer('orders').addProperty('a.b', '1')).to.throw(/"a.b" cannot be set/);
  });

  it('reach a grid, where a routing value picks among the entries that share an id', async function () {
    const { url } = await serverOrSkip(this, sharedValkey);
    const type = { typeName: 'Item', idProperty: 'id', routingProperty: 'shop' };
    const members = [1, 2].map((id) => kept(new UrlSpaceConfigurer(`/./${name}?total_members=2&id=${id}`)));
    for (const member of members) await member.grid(url).addSpaceType(type).create();
    const local = await new GigaSpaceConfigurer(members[0]).create();
    const gigaSpace = await new GigaSpaceConfigurer(kept(new SpaceProxyConfigurer(name)).grid(url)).create();
    await gigaSpace.writeMultiple([item(7, { shop: 0 }), item(7, { shop: 1 }), item(8, { shop: 3 })]);
    const shopsOf = (entries) => entries.map((entry) => entry?.getProperty('shop'));

    expect([await local.count(Object), await local.getClustered().count(Object)]).to.eql([1, 3]);
    expect(await gigaSpace.count(new SQLQuery('Item', '').setRouting(1))).to.equal(2);
    expect(shopsOf([await gigaSpace.readById('Item', 7, 1), await gigaSpace.readById('Item', 7, 0)])).to.eql([1, 0]);
    expect(shopsOf(await gigaSpace.readByIds(new IdsQuery('Item', [7, 8, 7], [1, 0, 0])))).to.eql([1, undefined, 0]);
    expect(await gigaSpace.count(new IdsQuery('Item', [7, 8], [0, 3]))).to.equal(2);
    expect(await gigaSpace.execute({ execute: (partition) => partition.count('Item') }, 1)).to.equal(2);
    expect(await gigaSpace.clear(new IdQuery('Item', 7, 1))).to.equal(1);
    expect(shopsOf([await gigaSpace.takeById(new IdQuery('Item', 7))])).to.eql([0]);
  });
});
