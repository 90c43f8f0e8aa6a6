import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { loadSchemas } from '#dist/config/schema/schemas.js';
import { REFERENCE_FILE, xmlReference } from './xml-reference.ts';

describe('the XML reference', () => {
  it('is in step with the schemas (`npm run docs` writes it)', async () => {
    expect(readFileSync(REFERENCE_FILE, 'utf8').replaceAll('\r\n', '\n')).to.equal(await xmlReference());
  });

  it('has one section for each of its links', async () => {
    const page = await xmlReference();
    const anchors = page.match(/(?<=^#+ ).*/gm)!.map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    expect(anchors).to.eql([...new Set(anchors)]);
    expect(anchors).to.include.members(page.match(/(?<=\]\(#)[^)]+/g)!);
  });

  it('explains every element and attribute', async () => {
    const { vocabulary } = await loadSchemas();
    const declared = vocabulary.all.flatMap((element) => [element, ...element.attributes.values()]);
    expect(declared.length).to.be.above(500);
    expect(declared.filter(({ documentation }) => documentation === '').map(({ name }) => name)).to.eql([]);
  });
});
