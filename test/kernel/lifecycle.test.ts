import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import fc from 'fast-check';
import { ConfigurationError, ProcessingUnit } from 'spaceunit';
import { beansXml, recordingLogger, startUnit, stopUnits, writeUnit } from '../support/unit.js';
import { BOX, JOURNAL, journalBean, part } from './support.js';

const files = { ...BOX, 'journal.ts': JOURNAL };

async function journalOf(xml, more = {}) {
  const unit = await startUnit(xml.includes('<beans ') ? xml : journalBean + xml, { ...files, ...more });
  const { lines } = unit.getBean('journal');
  await unit.stop();
  return lines;
}

describe('the life of beans', () => {
  afterEach(stopUnits);

  it('initialises dependencies first and destroys them last', async () => {
    const xml =
      part('a', 'p:needs-ref="b"') +
      part('b', 'depends-on="c"') +
      part('c', '', `<property name="needs">${part('inner')}</property>`);
    expect((await journalOf(xml)).join()).to.equal(
      'open inner,open c,open b,open a,close a,close b,close c,close inner',
    );
  });

  it('keeps that order in any graph without a cycle', async () => {
    const graphs = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 14 });
    const order = fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 6, 7], { minLength: 8 });
    const holds = async (pairs, written) => {
      const edges = pairs.filter(([from, to]) => from < to);
      const needs = (node) => edges.filter(([from]) => from === node).map(([, to]) => `n${to}`);
      const lines = await journalOf(
        written.map((node) => part(`n${node}`, `depends-on="${needs(node).join()}"`)).join(''),
      );
      const names = lines.map((line) => line.split(' ')[1]);
      expect(names).to.have.length(16);
      expect(names.slice(8)).to.eql(names.slice(0, 8).toReversed());
      for (const [from, to] of edges) expect(names.indexOf(`n${to}`)).to.be.below(names.indexOf(`n${from}`));
    };
    await fc.assert(fc.asyncProperty(graphs, order, holds), { seed: 3, numRuns: 15 });
  });

  it('undoes a start that fails, and reports the first failure', async () => {
    const root = writeUnit(
      journalBean + part('a') + part('b', 'p:failsAt="close"') + '\n' + part('c', 'p:failsAt="open"') + part('d'),
      files,
    );
    const logger = recordingLogger();
    const error = await ProcessingUnit.start(root, { logger }).catch((thrown) => thrown);
    expect(error).to.be.instanceOf(ConfigurationError);
    expect(error.diagnostics).to.have.length(1);
    expect(error.diagnostics[0]).to.include({ line: 3, message: 'bean "c" failed to start: c cannot open' });
    const { shared } = await import(pathToFileURL(join(root, 'journal.ts')).href);
    expect(shared.lines).to.eql(['open a', 'open b', 'close a']);
    expect(logger.lines.map(({ message }) => message)).to.eql(['bean "b" failed to stop: b cannot close']);
  });

  it('destroys the rest when one destroy method fails, and then says so', async () => {
    const unit = await startUnit(journalBean + part('a') + part('b', 'p:failsAt="close"'), files);
    expect((await unit.stop().catch((error) => error)).message).to.equal('bean "b" failed to stop: b cannot close');
    expect(unit.getBean('journal').lines).to.eql(['open a', 'open b', 'close a']);
  });

  it('destroys a lazy bean only if it was made, even if it is still being made, and never a prototype', async () => {
    const unit = await startUnit(
      journalBean +
        part('unused', 'lazy-init="true"') +
        part('late', 'lazy-init="true"') +
        part('p', 'scope="prototype"'),
      files,
    );
    await unit.getBeanAsync('p');
    await Promise.all([unit.getBeanAsync('late'), unit.stop()]);
    expect(unit.getBean('journal').lines).to.eql(['open p', 'open late', 'close late']);
    expect(() => unit.getBean('unused')).to.throw('the unit is stopped');
  });

  it('makes a lazy bean once for callers that overlap, and keeps it after the stop', async () => {
    const lazy = (name, more = '') => part(name, `lazy-init="true" ${more}`);
    const unit = await startUnit(
      journalBean + lazy('a', 'p:needs-ref="c"') + lazy('b', 'p:needs-ref="c"') + lazy('c'),
      files,
    );
    const [a, b, again] = await Promise.all(['a', 'b', 'a'].map((name) => unit.getBeanAsync(name)));
    await unit.stop();
    expect([again, unit.getBean('a'), b.needs]).to.have.ordered.members([a, a, a.needs]);
    const { lines } = unit.getBean('journal');
    expect(lines.slice(1, -1)).to.have.members(['open a', 'open b', 'close a', 'close b']);
    expect([lines[0], lines.at(-1)]).to.eql(['open c', 'close c']);
  });

  it('destroys a bean that a post-processor fails after its init method', async () => {
    const strict = `export class Strict { postProcessAfterInitialization(_, name) { if (name === 'b') throw new Error('no'); } }`;
    const xml = `${journalBean}<bean class="Strict"/>${part('a')}${part('b', 'lazy-init="true"')}`;
    const unit = await startUnit(xml, { ...files, 'strict.ts': strict });
    expect((await unit.getBeanAsync('b').catch((error) => error)).message).to.include('bean "b" failed to start: no');
    await unit.stop();
    expect(unit.getBean('journal').lines).to.eql(['open a', 'open b', 'close b', 'close a']);
  });

  it('applies default methods to the beans that have them', async () => {
    const bean = (name, more = '') => `<bean class="Part" c:name="${name}" p:journal-ref="journal" ${more}/>`;
    const xml = beansXml(
      journalBean + bean('a') + bean('b', 'init-method=""'),
      'default-init-method="open" default-destroy-method="close"',
    );
    expect(await journalOf(xml)).to.eql(['open a', 'close b', 'close a']);
  });

  it('calls afterPropertiesSet, and disposes of a bean that has no destroy method', async () => {
    const modern = `export class Modern {
      journal: any;
      afterPropertiesSet() { this.journal.lines.push('ready'); }
      close() { this.journal.lines.push('closed'); }
      async [Symbol.asyncDispose]() { this.journal.lines.push('disposed'); }
    }`;
    const xml = `<bean class="Modern" p:journal-ref="journal" init-method="afterPropertiesSet"/>
                 <bean class="Modern" p:journal-ref="journal" destroy-method="(inferred)"/>`;
    expect(await journalOf(xml, { 'modern.ts': modern })).to.eql(['ready', 'ready', 'closed', 'disposed']);
  });

  it('shows each bean to the post-processors, around its init method, and hands on what they return', async () => {
    const watcher = `export class Watcher {
      lines: string[] = [];
      postProcessBeforeInitialization(bean, name) { bean.journal?.lines.push('before ' + name); }
      async postProcessAfterInitialization(bean, name) { if (name === 'a') return { wrapped: bean }; }
    }`;
    const unit = await startUnit(
      `${journalBean}${part('a')}<bean id="user" class="Box" p:value-ref="a"/><bean class="Watcher"/>`,
      {
        ...files,
        'watcher.ts': watcher,
      },
    );
    expect(unit.getBean('user').value).to.equal(unit.getBean('a'));
    expect(unit.getBean('a').wrapped.name).to.equal('a');
    await unit.stop();
    expect(unit.getBean('journal').lines).to.eql(['before a', 'open a', 'close a']);
  });
});
