import { join } from 'node:path';
import { expect } from 'chai';
import { ProcessingUnit, UniqueConstraintError } from 'spaceunit';
import {
  beansXml,
  problemsOf,
  recordingLogger,
  startUnit,
  stopUnits,
  validateUnit,
  writeUnit,
} from '../support/unit.ts';

describe('the files that a unit reads without being told to', () => {
  afterEach(stopUnits);

  describe('pu.properties', () => {
    const text = (value) => `<bean id="text" class="java.lang.String"><constructor-arg value="${value}"/></bean>`;

    it("ranks below what the unit is started with and above its configurers, the root's file first", async () => {
      const configurer = '<context:property-placeholder location="own.properties"/>';
      const files = {
        'META-INF/spring/pu.xml': beansXml(configurer + text('${t.a} ${t.b} ${t.c} ${t.d:none}')),
        'pu.properties': 't.a=root\nt.b=root',
        'META-INF/spring/pu.properties': 't.a=spring\nt.b=spring\nt.c=spring',
        'own.properties': 't.a=own\nt.b=own\nt.c=own\nt.d=own',
      };
      const unit = await startUnit(undefined, files, { properties: { 't.a': 'given' } });
      expect(unit.getBean('text')).to.equal('given root spring own');
    });

    it("sets the properties of an embedded space, over the file's, and not those of a proxy", async () => {
      const policy = 'space-config.engine.cache_policy';
      const space = (value) => `<os-core:embedded-space id="space">
        <os-core:properties><props><prop key="${policy}">${value}</prop></props></os-core:properties>
      </os-core:embedded-space>`;
      const evicting = { 'pu.properties': `${policy}=0\nother.key=1` };
      const [refusal, ...others] = await validateUnit(space(1), evicting);
      expect(refusal.message).to.equal(`the property ${policy} is not supported`);
      expect(refusal.file).to.match(/pu\.properties$/);
      expect(others).to.eql([]);
      expect(await problemsOf(space(0), { 'pu.properties': `${policy}=1` })).to.eql([]);
      const proxies = '<os-core:space id="a" url="jini://*/*/a"/><os-core:space-proxy id="b"/>';
      expect((await problemsOf(proxies, evicting)).join()).not.to.include(policy);
    });

    it('can choose profiles and imports', async () => {
      const unit = await startUnit('<beans profile="eu"><import resource="${part}.xml"/></beans>', {
        'pu.properties': 'spring.profiles.active=eu\npart=texts',
        'texts.xml': beansXml(text('imported')),
      });
      expect(unit.getBean('text')).to.equal('imported');
    });
  });

  describe('*.gs.xml', () => {
    const space = '<os-core:embedded-space id="space"/><os-core:giga-space id="gigaSpace" space="space"/>';
    const inMemory = () => ({ dataDir: false, logger: recordingLogger() });
    const shop = `${space}<bean id="item" class="Item"/>`;
    const item = 'export class Item { id = 0; code?: string; serial?: string; revision?: number; }';
    const mapping = (content, attributes = '') =>
      `<?xml version="1.0"?>\n<!DOCTYPE gigaspaces-mapping SYSTEM\n"gigaspaces-metadata.dtd">
       <gigaspaces-mapping><class name="com.shop.Item" ${attributes}>\n${content}</class></gigaspaces-mapping>`;

    for (const file of ['com/shop/Item.gs.xml', 'config/mapping/shop.gs.xml']) {
      it(`maps a class from ${file}, also at a second start`, async () => {
        const first = await startUnit(shop, {
          'com/shop/Item.ts': item,
          [file]:
            mapping(`<property name="serial"><index type="BASIC" unique="true"/><index type="extended"/></property>
            <id name="code" auto-generate="false"/><routing name="code"/><version name="revision"/>`),
        });
        await first.stop();
        await using unit = await ProcessingUnit.start(first.root, inMemory());
        const [gigaSpace, Item] = [unit.getBean('gigaSpace'), unit.getBean('item').constructor];
        const write = (code, serial) => gigaSpace.write(Object.assign(new Item(), { code, serial }));
        await write('a', 's1');
        await write('b', 's2');
        expect(await gigaSpace.readById(Item, 'a')).to.include({ serial: 's1', revision: 1 });
        expect(await write('c', 's1').catch((error) => error)).to.be.instanceOf(UniqueConstraintError);
      });
    }

    it('excludes properties, and gives them null values', async () => {
      const content = '<id name="code"/><exclude name="serial"/><property name="id" null-value="0"/>';
      const unit = await startUnit(shop, { 'Item.ts': item, 'Item.gs.xml': mapping(content) });
      const [gigaSpace, Item] = [unit.getBean('gigaSpace'), unit.getBean('item').constructor];
      await gigaSpace.write(Object.assign(new Item(), { id: 7, code: 'a', serial: 'secret' }));
      const { id, serial } = await gigaSpace.read(new Item());
      expect([id, serial]).to.eql([7, undefined]);
    });

    for (const specifier of ['../common/index.js', '@common/index', 'model'])
      it(`is found beside a class that units share, as ${specifier}`, async () => {
        const root = writeUnit(undefined, {
          'common/index.ts': "export * from './model/Item.js';",
          'common/model/Item.ts': item,
          'common/model/Item.gs.xml': mapping('<id name="code"/>'),
          'node_modules/model/package.json': '{ "type": "module", "main": "Item.js" }',
          'node_modules/model/Item.js': 'export class Item { id = 0; code; }',
          'node_modules/model/Item.gs.xml': mapping('<id name="code"/>'),
          'shop/tsconfig.json': '{ "compilerOptions": { "paths": { "@common/*": ["../common/*"] } } }',
          'shop/date=2024-01-01/Stray.gs.xml': 'It is not read.',
          'shop/pu.xml': beansXml(`${space}<bean id="shop" class="Shop"/>`),
          'shop/shop.ts': `import { Item } from '${specifier}'; export class Shop { Item = Item; }`,
        });
        await using unit = await ProcessingUnit.start(join(root, 'shop'), inMemory());
        const [gigaSpace, { Item }] = [unit.getBean('gigaSpace'), unit.getBean('shop')];
        for (const code of ['a', 'b']) await gigaSpace.write(Object.assign(new Item(), { code }));
        expect(await gigaSpace.count(Item)).to.equal(2);
      });

    it('names what it cannot honour, at its line', async () => {
      const content = '<id name="cod"/>\n<sequence-number name="id"/>\n<routing/>';
      const problems = await problemsOf(shop, {
        'Item.ts': item,
        'Item.gs.xml': mapping(content, 'replicate="false" include-properties="explicit"'),
      });
      expect(problems.map((problem) => problem.split(' | ')[0])).to.eql([
        '4: warning: replicate in a mapping file has no effect: all entries are kept alike',
        '4: error: include-properties="explicit" on <class> is not supported',
        '5: error: Item has no property "cod"',
        '6: error: <sequence-number> in a mapping file is not supported',
        '7: error: <routing> needs "name"',
      ]);
    });

    it('is refused for a class that is missing, or that decorators map', async () => {
      const decorated = "import { SpaceId } from 'spaceunit'; export class Item { @SpaceId id = 0; code = ''; }";
      const files = { 'Item.gs.xml': mapping('<id name="code"/>') };
      const [missing] = await validateUnit(space, files);
      const [twice] = await validateUnit(space, { ...files, 'Item.ts': decorated });
      expect(missing.file).to.match(/Item\.gs\.xml$/);
      expect(missing.message).to.include('class "com.shop.Item" was not found');
      expect(twice.message).to.equal('Item is also mapped by decorators');
    });
  });
});
