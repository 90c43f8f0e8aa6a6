import { cpSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from 'chai';
import { ProcessingUnit, validate } from 'spaceunit';
import { BOX } from '../kernel/support.js';
import { beansXml, problemsOf, startUnit, stopUnits, writeUnit } from '../support/unit.js';

const EXAMPLE = resolve('config-examples/custom-namespace');

describe('a custom namespace', () => {
  afterEach(stopUnits);

  describe('in the example', () => {
    const withEdit = async (from, to) => {
      const root = writeUnit(readFileSync(`${EXAMPLE}/pu.xml`, 'utf8').replace(from, to));
      cpSync(EXAMPLE, root, { recursive: true, force: false });
      return (await validate(root))
        .map(({ line, message, suggestion = '' }) => `${line}: ${message} ${suggestion}`)
        .join('\n');
    };

    it('defines a working bean', async () => {
      expect(await validate(EXAMPLE)).to.eql([]);
      expect(await validate(EXAMPLE, { schemaOnly: true })).to.eql([]);
      const unit = await ProcessingUnit.start(EXAMPLE);
      const use = (user) => [1, 2, 3].map(() => unit.getBean('posts').tryUse(user));
      expect([use('ann'), use('newsroom')]).to.eql([
        [true, true, false],
        [true, true, true],
      ]);
      expect(unit.getBean('audit').refused).to.eql(['ann']);
      await unit.stop();
    });

    it('is checked like the standard ones', async () => {
      expect(await withEdit('limit="2"', 'limt="2"')).to.match(/^5: .*Did you mean "limit"/);
      expect(await withEdit('limit="2"', 'limit="-2"')).to.match(/^5: .*-2/);
      expect(await withEdit('limit="2"', 'limit="${most:2}"')).to.equal('');
      expect(await withEdit('audit="audit"', 'audit="posts"')).to.include(
        'bean "posts" is a Quota, but an Audit is needed here',
      );
      expect(await withEdit('limit="100"', 'limit="2"')).to.include('6: this is the limit that everyone has');
    });
  });

  describe('given as an option', () => {
    const uri = 'urn:test';
    const schema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="${uri}">
      <xs:element name="thing"><xs:complexType>
        <xs:sequence><xs:any namespace="##other" minOccurs="0"/></xs:sequence>
        <xs:attribute name="id"/><xs:attribute name="size"/>
      </xs:complexType></xs:element></xs:schema>`;
    const files = { ...BOX, 'thing.xsd': schema };
    const xml = (elements) => beansXml(elements, `xmlns:t="${uri}"`);
    const parsing = (thing) => ({ namespaces: [{ uri, schema: 'thing.xsd', elements: { thing } }] });

    class Thing {
      size = 0;
      calls = [];
      constructor(readonly options) {}
      open() {
        this.calls.push('open');
      }
      close() {
        this.calls.push('close');
      }
    }

    it('nests in and around other beans, converts text, and has a lifecycle', async () => {
      const unit = await startUnit(
        xml(
          '<bean id="a" class="Box"><property name="value"><t:thing size="3"><bean class="Box" p:value="in"/></t:thing></property></bean>',
        ),
        files,
        parsing(async ({ attributes, children }) => ({
          type: Thing,
          args: [{ parts: [await children[0].value()] }],
          properties: { size: attributes.size },
          initMethod: 'open',
          destroyMethod: 'close',
        })),
      );
      await unit.stop();
      const { size, options, calls } = unit.getBean('a').value;
      expect([size, options.parts[0].value, calls]).to.eql([3, 'in', ['open', 'close']]);
    });

    it('has the faults of its parser reported at the element', async () => {
      const faulty = [() => JSON.parse('{'), () => ({}), () => ({ type: Thing, initMethod: 'gone' })];
      for (const parser of faulty) {
        expect((await problemsOf(xml('<t:thing id="a"/>'), files, parsing(parser))).join()).to.match(
          /^2: error: <t:thing>: /,
        );
      }
    });

    it('has a misspelt part of a recipe refused', async () => {
      const parser = () => ({ type: Thing, initmethod: 'open' });
      expect(await problemsOf(xml('<t:thing id="a"/>'), files, parsing(parser))).to.eql([
        '2: error: <t:thing>: initmethod is no option. Did you mean "initMethod"?',
      ]);
    });

    it('must be complete, new, and have a schema that exists', async () => {
      const problem = async (namespace) => (await problemsOf('', {}, { namespaces: [namespace] })).join();
      expect(await problem({ uri })).to.include('uri, schema and elements');
      expect(
        await problem({ uri: 'http://www.springframework.org/schema/util', schema: 'x', elements: {} }),
      ).to.include('defined already');
      expect(await problem({ uri, schema: 'gone.xsd', elements: {} })).to.include('gone.xsd');
    });
  });
});
