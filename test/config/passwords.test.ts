import { expect } from 'chai';
import { maskSecrets } from '#dist/config/mask-secrets.js';
import { problemsOf } from './units.ts';

describe('a password', () => {
  const bean = (inside) => `<bean class="A">${inside}</bean>`;
  // Each has a mistake on the line that holds the password.
  const bodies = {
    'an attribute': '<os-archive:cassandra-archive-handler password="hunter2" username="app"/>',
    'a misspelt attribute': '<os-archive:cassandra-archive-handler hosts="h" keyspace="k" pasword = \'hunter2\'/>',
    'a shortcut': '<bean class="A" p:dbPassword="hunter2" wrong=""/>',
    'a property': bean('<property value="hunter2" name="password" wrong=""/>'),
    'a property over two lines': bean('<property name="password"\n vaule="hunter2"/>'),
    'a value element': bean('<property name="api.secret">\n<value wrong=""><![CDATA[<hunter2]]></value></property>'),
    'a prop': '<util:properties><prop key="DB_PASSWORD" wrong="">hunter2</prop></util:properties>',
    'a properties text': bean('<property name="settings"><value wrong="">db.password = a hunter2</value></property>'),
    'a URI': '<os-archive:mongo-archive-handler uri="mongodb://app:a@b/hunter2@db/x" wrong=""/>',
    'a URI with blanks': '<os-archive:mongo-archive-handler uri="mongodb://app:a@b/c hunter2@db/x" wrong=""/>',
    'a query string': '<os-archive:mongo-archive-handler uri="mongodb://db/?a=b&amp;password=hunter2" wrong=""/>',
    'a default': '<util:list wrong=""><value>${db.password:hunter2}</value></util:list>',
    'a value with a bare ampersand': '<os-core:security password="a&hunter2;"/>',
    'a value with a bare <': bean('<property name="password" value="a<hunter2"/>'),
    'a value with a stray quote': '<os-core:security password="a"hunter2"/>',
    'a value without quotes': '<os-core:security password=hunter2/>',
    'a value without its closing quote': '<os-core:security password="hunter2/>',
    'a URI where a number belongs': '<os-sla:sla number-of-instances="mongodb://app:hunter2@db"/>',
    'a URI with blanks where a number belongs': '<os-sla:sla number-of-instances="mongodb://app:a@b/c hunter2@db"/>',
    'a URI where a file belongs': '<import resource="ftp://app:hunter2@localhost/a.xml"/>',
    'a property where a number belongs': '<os-sla:sla number-of-instances="${db.password}"/>',
    'a property that seems to hold a placeholder': '<util:list><value>${odd.password}</value></util:list>',
  };
  const properties = { 'db.password': 'hunter2', 'odd.password': 'a${hunter2}' };

  for (const [title, body] of Object.entries(bodies)) {
    it(`is not shown from ${title}`, async () => {
      const problems = await problemsOf(body, { properties });
      expect(problems).to.not.eql([]);
      expect(JSON.stringify(problems)).to.not.include('hunter2');
    });
  }

  it('is masked without moving the rest of its line', async () => {
    const line = '<os-archive:cassandra-archive-handler password="hunter2" hosts="h" keyspace="k" port="x"/>';
    const [problem] = await problemsOf(line, { schemaOnly: true });
    expect(problem).to.include({ sourceLine: line.replace('hunter2', '*******'), column: line.indexOf('port') + 1 });
  });

  it('is all that is masked in a message with a later @', () => {
    const message = (login) => `mysql://${login}db:3306/shop refused: Duplicate entry 'ada@example.com'`;
    expect(maskSecrets(message(''))).to.equal(message(''));
    expect(maskSecrets(`Since noon ${message('app:hun@ter2@')}`)).to.equal(`Since noon ${message('app:********@')}`);
    expect(maskSecrets('It is mysql://app:a hunter2@db/shop now')).to.equal('It is mysql://app:* *******@db/shop now');
  });

  it('leaves the name of its placeholder readable', async () => {
    const line = '<util:map><entry key="password" value="${unset.password}"/></util:map>';
    expect((await problemsOf(line))[0].sourceLine).to.equal(line);
  });
});
