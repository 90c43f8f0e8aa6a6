import { expect } from 'chai';
import { problemsOf } from '../support/unit.ts';

const XML = '<context:property-placeholder location="a.properties"/>';
const problemsIn = (value) => problemsOf(XML, { 'a.properties': `# c:\\units\nfolder=${value}\nnext=1\n` });

describe('a backslash in a .properties file', () => {
  for (const value of ['d:\\units\\archive', 'C:\\temp\\new', '..\\reports', '\\\\nas\\share', 'hun\\$ter', '\\u12']) {
    it(`is an error in ${value}, which the message does not repeat`, async () => {
      expect(await problemsIn(value)).to.eql([
        '2: error: this backslash would be lost from the value | Write a backslash twice, or use / in a path.',
      ]);
    });
  }

  for (const value of ['data\\tweets.db', 'data\\']) {
    it(`gets a warning in ${value}, where it is a valid escape`, async () => {
      const [problem, ...others] = await problemsIn(value);
      expect([problem.split(' | ')[0], others]).to.eql(['2: warning: this backslash is read as an escape', []]);
    });
  }

  it("passes where Java's own tools write it", async () => {
    expect(await problemsIn('C\\:\\\\temp\\\\new \\u00e9\\=\\#\\! \\\n  more\\n')).to.eql([]);
  });
});
