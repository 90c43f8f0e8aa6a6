import { expect } from 'chai';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';

describe('@Resource, @Qualifier, @Service and @Repository', () => {
  afterEach(stopUnits);

  const scan = '<context:component-scan base-package="./"/>';
  const filesWith = (members) => ({
    'beans.ts': `import { Autowired, Component, Qualifier, Repository, Resource, Service } from 'spaceunit';
      export abstract class Store { get name() { return this.constructor.name; } }
      @Repository({ primary: true }) export class Main extends Store {}
      @Repository('spare') @Qualifier('slow') export class Disk extends Store {}
      @Component @Qualifier('slow') export class Tape extends Store implements Ordered { getOrder() { return 1; } }
      @Service @Qualifier('quick') export class Cache extends Store {}
      @Service export class User { got: any; ${members} }`,
  });
  const cases = {
    '@Resource spare!: Store; afterPropertiesSet() { this.got = this.spare; }': 'Disk',
    '@Resource() other!: Store; afterPropertiesSet() { this.got = this.other; }': 'Main',
    '@Resource setSpare(store: Store) { this.got = store; }': 'Disk',
    "@Resource({ name: 'tape' }) setSpare(store: Store) { this.got = store; }": 'Tape',
    "@Autowired @Qualifier('spare') use(store: Store) { this.got = store; }": 'Disk',
    "@Autowired @Qualifier('quick') store!: Store; afterPropertiesSet() { this.got = this.store; }": 'Cache',
    "@Qualifier('slow') @Autowired all!: Store[]; afterPropertiesSet() { this.got = this.all; }": 'Tape,Disk',
    "constructor(@Qualifier('tape') a: Store, @Autowired @Qualifier('quick') b) { this.got = [a, b]; }": 'Tape,Cache',
    "@Autowired({ required: false }) use(@Qualifier('none') store: Store) { this.got = store; }": '',
  };
  for (const [members, expected] of Object.entries(cases)) {
    it(`give ${expected || 'nothing'} to ${members.replace(/[;{] (after|this).*/, '')}`, async () => {
      const { got = [] } = (await startUnit(scan, filesWith(members))).getBean('user');
      expect(
        [got]
          .flat()
          .map(({ name }) => name)
          .join(),
      ).to.equal(expected);
    });
  }

  it('report a qualifier that no bean has, or several', async () => {
    const members = "@Autowired @Qualifier('spar') a!: Store; @Autowired @Qualifier('slow') b!: Store;";
    const problems = (await problemsOf(scan, filesWith(members))).join('\n');
    expect(problems).to.include('there is no bean named "spar" | Did you mean "spare"?');
    expect(problems).to.include(
      'User.b needs a bean with the qualifier "slow", and there are several: "spare", "tape"',
    );
  });

  it('can be told apart by the filter of a scan', async () => {
    const filtered = scan.replace(
      '/>',
      '><context:exclude-filter type="annotation" expression="org.springframework.stereotype.Repository"/></context:component-scan>',
    );
    const unit = await startUnit(filtered, filesWith('@Autowired all!: Store[];'));
    expect(unit.getBean('user').all.map(({ name }) => name)).to.eql(['Tape', 'Cache']);
  });
});
