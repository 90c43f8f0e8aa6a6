import { expect } from 'chai';
import { TransactionTimeoutError } from 'spaceunit';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';
import { classes, CORE, failureOf, SCAN } from './support.ts';

const XML = `${CORE}${SCAN}<os-core:giga-space-context/>`;
const DRIVEN = `${XML}<tx:annotation-driven/>`;

function service(onClass, onMethod) {
  return classes(`@Component ${onClass} export class Service {
    @GigaSpaceContext gigaSpace;
    #calls = 0;
    calls() { return this.#calls; }
    ${onMethod} async save(id, afterwards = () => {}) {
      this.#calls++;
      await this.gigaSpace.write(new SpaceDocument('Tweet', { id }));
      await afterwards();
      return id;
    }
  }`);
}

describe('@Transactional', () => {
  afterEach(stopUnits);

  for (const [onClass, onMethod] of [
    ['', '@Transactional'],
    ['', '@Transactional()'],
    ['@Transactional', ''],
    ["@Transactional({ transactionManager: 'tx' })", ''],
  ]) {
    it(`commits and rolls back as ${onClass || onMethod} on a ${onClass ? 'class' : 'method'}`, async () => {
      const unit = await startUnit(DRIVEN, service(onClass, onMethod));
      const bean = unit.getBean('service');
      expect(await bean.save(1)).to.equal(1);
      expect((await failureOf(bean.save(2, () => Promise.reject(new Error('no'))))).message).to.equal('no');
      expect(await unit.getBean('gigaSpace').count('Tweet')).to.equal(1);
      expect(bean.calls()).to.equal(2);
    });
  }

  it('commits a new transaction though the outer one fails', async () => {
    const unit = await startUnit(DRIVEN, service('', "@Transactional({ propagation: 'requires-new' })"));
    const bean = unit.getBean('service');
    await failureOf(bean.save(1, () => bean.save(2).then(() => Promise.reject(new Error('no')))));
    expect((await unit.getBean('gigaSpace').readMultiple('Tweet')).map((one) => one.getProperty('id'))).to.eql([2]);
  });

  it('times out', async () => {
    const unit = await startUnit(DRIVEN, service('', '@Transactional({ timeout: 0.01 })'));
    const waitForNothing = () => unit.getBean('gigaSpace').take('Nothing', { timeout: 10_000 });
    expect(await failureOf(unit.getBean('service').save(1, waitForNothing))).to.be.instanceOf(TransactionTimeoutError);
  });

  it('reports a missing switch, an unknown manager and an unknown option', async () => {
    expect(await problemsOf(XML, service('', '@Transactional'))).to.eql([
      '2: error: Service uses @Transactional, but would run without a transaction in this unit | Add <tx:annotation-driven/>.',
    ]);
    expect(await problemsOf(`${CORE}<tx:annotation-driven transaction-manager="txx"/>`)).to.eql([
      '2: error: there is no bean named "txx" | Did you mean "tx"?',
    ]);
    const [problem] = await problemsOf(DRIVEN, service('', '@Transactional({ readOnly: true })'));
    expect(problem).to.include('error: @Transactional on Service.save has no option "readOnly"');
    const [misspelt] = await problemsOf(DRIVEN, service('', '@Transactional({ timeOut: 5 })'));
    expect(misspelt).to.include('Did you mean "timeout"?');
  });
});
