import { expect } from 'chai';
import { beansXml } from '../support/unit.ts';
import { onlyProblemOf, problemsOf, valuesOf } from './units.ts';

const URI = 'https://example.com/schema/limits';
const schema = (body, target = URI) =>
  `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:beans="http://www.springframework.org/schema/beans"
    xmlns="${target}" targetNamespace="${target}">\n${body}\n</xs:schema>`;

const schemas = {
  'my schemas/limits é.xsd': schema(`
    <xs:import namespace="http://www.springframework.org/schema/beans"/>
    <xs:include schemaLocation="types.xsd"/>
    <xs:element name="limits" type="limits"/>`),
  'my schemas/types.xsd': schema(`
    <xs:complexType name="limits"><xs:complexContent><xs:extension base="beans:identifiedType">
      <xs:sequence><xs:element name="exception" type="xs:int" minOccurs="0" maxOccurs="unbounded"/></xs:sequence>
      <xs:attribute name="most" type="xs:int" use="required"/>
      <xs:attribute name="strict" type="xs:boolean"/>
    </xs:extension></xs:complexContent></xs:complexType>`),
};

const limits = {
  uri: URI,
  schema: 'my schemas/limits é.xsd',
  elements: {
    limits: ({ attributes, children }) => ({
      type: Array,
      args: [attributes.most, attributes.strict, ...children.map(({ text }) => text)],
    }),
  },
};

describe("a user's schema", () => {
  // The schema's local elements have no namespace.
  const unit = (attributes, inside = '') => ({
    ...schemas,
    'pu.xml': beansXml(`<l:limits xmlns:l="${URI}" xmlns="" id="values" ${attributes}>${inside}</l:limits>`),
  });
  const options = { namespaces: [limits], properties: { n: 5, word: 'five' } };
  const withPlaceholders = unit('most=" ${n} " strict="1"', '<exception>${n}</exception>');

  it('may include files and extend our types, and its values take placeholders', async () => {
    expect(await valuesOf(withPlaceholders, options)).to.eql(['5', 'true', '5']);
  });

  it('needs no placeholder values when it is checked alone', async () => {
    expect(await problemsOf(withPlaceholders, { namespaces: [limits], schemaOnly: true })).to.eql([]);
  });

  it('has every mistake against it reported in our words', async () => {
    const files = unit(
      'most="${word}"\nstrct="true"',
      '\n<exeption/>\n<exception>1</exception>\n<exception>x</exception>',
    );
    const problems = await problemsOf(files, options);
    expect(problems.map(({ line, message, suggestion }) => [line, message, suggestion])).to.eql([
      [2, '"most" must be a whole number, not "five"', 'The value comes from ${word}.'],
      [3, '<l:limits> has no attribute "strct"', 'Did you mean "strict"?'],
      [4, 'unknown element <exeption>', 'Did you mean <exception>?'],
      [6, 'the content of <exception> does not fit its schema', undefined],
    ]);
  });

  it('is not remembered for the next unit', async () => {
    expect(await problemsOf(withPlaceholders, options)).to.eql([]);
    expect((await onlyProblemOf(withPlaceholders)).message).to.include('which is not supported');
  });

  const unusable: [string | undefined, string, number, string][] = [
    [undefined, 'pu.xml', 1, 'bad.xsd does not exist'],
    [schema('<xs:element>'), 'bad.xsd', 4, '</xs:schema> does not close <xs:element> of line 3'],
    [schema('', 'urn:other'), 'bad.xsd', 1, `this is not a schema of ${URI}`],
    [schema('<xs:element name="a" type="absent"/>'), 'bad.xsd', 3, 'this schema is not a valid XSD'],
  ];
  for (const [text, file, line, message] of unusable) {
    it(`is refused: ${message}`, async () => {
      const files = { 'pu.xml': beansXml(''), ...(text && { 'bad.xsd': text }) };
      const problem = await onlyProblemOf(files, { namespaces: [{ ...limits, schema: 'bad.xsd' }] });
      expect(problem).to.include({ file, line, message });
    });
  }
});
