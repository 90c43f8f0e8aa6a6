import { inspect } from 'node:util';
import { expect } from 'chai';
import {
  EventDrivenRemotingProxyConfigurer,
  ExecutorRemotingProxyConfigurer,
  RemoteLookupError,
  SpaceDocument,
} from 'spaceunit';
import { CORE } from '../namespaces/support.ts';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';
import { ANNOTATIONS, container, DESK, EXPORTER, failureOf, gate, source, startDesk, until } from './support.ts';

const GREETER = `
  export interface Greeting { greet(name: string): string }
  export class Greeter implements Greeting { greet(name: string) { return 'Hello, ' + name; } }`;

describe('remoting in a unit', () => {
  afterEach(stopUnits);

  it('exports public methods, and none that the unit calls', async () => {
    const code = `
      class Base { inherited() { return 1; } protected guarded() {} }
      export class Vault extends Base {
        field = () => {};
        get accessor() { throw new Error('read'); }
        static make() {}
        open() { return this.#own() + this.hidden(); }
        #own() { return 1; }
        private hidden() { return 1; }
        _internal() {}
        setLimit(limit: number) {}
        setTx(tx: object) {}
        begin() {}
        end() {}
        afterPropertiesSet() {}
        toString() { return 'secret'; }
        @PostConstruct prepare() {}
        @PreDestroy release() {}
        @PostPrimary lead() {}
        @GigaSpaceContext useSpace(gigaSpace) {}
      }`;
    const xml = `${ANNOTATIONS}
      <bean id="vault" class="Vault" autowire="byName" init-method="begin" destroy-method="end"><property name="limit" value="1"/></bean>
      <os-remoting:service-exporter id="exporter"><os-remoting:service ref="vault"/></os-remoting:service-exporter>
      ${container()}`;
    const gigaSpace = (await startUnit(xml, source(code))).getBean('gigaSpace');
    const proxy = new EventDrivenRemotingProxyConfigurer(gigaSpace, 'Vault').proxy();
    expect([await proxy.open(), await proxy.inherited()]).to.eql([2, 1]);
    const kept = 'guarded field accessor make #own hidden setLimit setTx begin end prepare release lead useSpace';
    for (const name of kept.split(' '))
      expect(await failureOf(proxy[name]()), name).to.be.instanceOf(RemoteLookupError);

    // A proxy sends none of these, so their requests are written by hand.
    for (const methodName of ['constructor', '__proto__', 'toString', 'valueOf', '_internal', 'afterPropertiesSet']) {
      const request = { id: methodName, partition: 0, caller: 'test', lookupName: 'Vault', methodName, args: [] };
      await gigaSpace.write(new SpaceDocument('spaceunit:invocation:1', { ...request, deadline: Infinity }));
      const answer = await gigaSpace.takeById('spaceunit:answer:1', methodName, { timeout: 10_000 });
      expect(answer.properties.thrown.name, methodName).to.equal('RemoteLookupError');
    }
  });

  it('gives a proxy that is safe to await, print and serialize', async () => {
    const unit = await startDesk();
    const gigaSpace = unit.getBean('gigaSpace');
    for (const proxy of [unit.getBean('executor'), new ExecutorRemotingProxyConfigurer(gigaSpace, 'Desk').proxy()]) {
      expect(await Promise.resolve(proxy)).to.equal(proxy);
      expect([JSON.stringify(proxy), String(proxy)]).to.eql(['{}', '[object Remote<Desk>]']);
      expect(inspect(proxy)).to.include('Remote<Desk>');
      expect(proxy.run).to.equal(proxy.run);
    }
    expect(unit.getBean('executor').onModuleInit).to.equal(undefined);
  });

  it("injects proxies by the member's type, whether that is a class or an interface", async () => {
    const code = `${GREETER}
      export abstract class Counting { abstract next(): number; }
      @RemotingService export class Counter extends Counting { n = 0; next() { return ++this.n; } }
      @RemotingService export class Polite extends Greeter {}
      @Component export class Client {
        @ExecutorProxy byClass!: Counter;
        @ExecutorProxy() wrapped!: Remote<Counting>;
        @ExecutorProxy(Counter) stated;
        @ExecutorProxy({ interface: 'com.acme.Counting' }) named!: Remote<Greeting>;
        @EventDrivenProxy({ gigaSpace: 'gigaSpace', timeout: 5000 }) byInterface!: Remote<Greeting>;
        @ExecutorProxy setGreeting(greeting: Greeting) { this.bySetter = greeting; }
        @PostPrimary async start() { this.first = await this.byClass.next(); }
      }`;
    const client = (await startUnit(`${EXPORTER}<os-core:annotation-support/>${container()}`, source(code))).getBean(
      'client',
    );
    expect([client.first, await client.wrapped.next(), await client.stated.next()]).to.eql([1, 2, 3]);
    expect(await client.named.next()).to.equal(4);
    expect([await client.byInterface.greet('A'), await client.bySetter.greet('B')]).to.eql(['Hello, A', 'Hello, B']);
  });

  it("wires another unit's proxy by the service's class, whose decorators leave the proxy alone", async () => {
    const server = await startDesk();
    const client = await startUnit(
      `<os-core:space-proxy id="space" name="desks"/><os-core:giga-space id="gigaSpace" space="space"/>
      <context:annotation-config/><os-remoting:executor-proxy interface="Desk"/><bean id="user" class="User"/>`,
      source(`${DESK} export class User { @Autowired front!: Desk; }`),
    );
    const { front } = client.getBean('user');
    expect(await front.run(1)).to.eql([1]);
    expect(client.log.filter(({ level }) => level === 'warn')).to.eql([]);

    const held = gate();
    server.getBean('desk').work = () => held.opened;
    const waiting = failureOf(front.run());
    await client.stop();
    expect((await waiting).message).to.include('The unit stopped before Desk had answered');
    held.open();
  });

  it('is idle only once the calls that nobody awaits are answered', async () => {
    const unit = await startDesk();
    let answered = 0;
    const again = () => ++answered < 20 && unit.getBean('executor').run().then(again);
    void unit.getBean('event-driven').run().then(again);
    await unit.idle();
    expect(answered).to.equal(20);
  });

  it('lets running calls finish at a stop, and fails later ones at once', async () => {
    const unit = await startDesk();
    const [desk, held] = [unit.getBean('desk'), gate()];
    const proxy = new ExecutorRemotingProxyConfigurer(unit.getBean('gigaSpace'), 'Desk').proxy();
    desk.work = () => held.opened;
    const running = proxy.run();
    await until(() => desk.runs === 1);
    const stopping = unit.stop();
    await unit.windDown();
    held.open('done');
    expect(await running).to.equal('done');
    await stopping;
    expect((await failureOf(proxy.run())).name).to.equal('RemoteAccessError');
  });

  it('takes plain beans, and the template that names the remoting entry', async () => {
    const bean = (name, properties, id = '') =>
      `<bean ${id && `id="${id}"`} class="org.openspaces.remoting.${name}">${properties}</bean>`;
    const contract = '<property name="serviceInterface" value="com.acme.Greeting"/>';
    const template = bean('EventDrivenSpaceRemotingEntry', '<property name="lookupName" value="com.acme.Greeting"/>');
    const xml = `${CORE}
      ${bean('SpaceRemotingServiceExporter', '<property name="services"><list><bean class="Greeter"/></list></property>', 'exporter')}
      ${bean('ExecutorSpaceRemotingProxyFactoryBean', contract, 'direct')}
      ${bean('EventDrivenSpaceRemotingProxyFactoryBean', contract, 'queued')}
      ${container(`<os-core:template>${template}</os-core:template>`)}`;
    const unit = await startUnit(xml, source(GREETER));
    expect(await unit.getBean('direct').greet('A')).to.equal('Hello, A');
    expect(await unit.getBean('queued').greet('B')).to.equal('Hello, B');
  });

  it('shares calls out among exporters by template-lookup-name', async () => {
    const code = `
      @RemotingService({ exporter: 'aExporter' }) export class A { name() { return 'a'; } }
      @RemotingService({ exporter: 'bExporter' }) export class B { name() { return 'b'; } }`;
    const exporters = ['a', 'b'].map(
      (id) => `<os-remoting:service-exporter id="${id}Exporter" template-lookup-name="com.acme.${id.toUpperCase()}"/>
        <os-events:polling-container giga-space="gigaSpace"><os-events:listener ref="${id}Exporter"/>
        </os-events:polling-container>`,
    );
    const unit = await startUnit(ANNOTATIONS + exporters.join(''), source(code));
    for (const Configurer of [ExecutorRemotingProxyConfigurer, EventDrivenRemotingProxyConfigurer]) {
      const calls = ['B', 'A', 'B'].map((name) => new Configurer(unit.getBean('gigaSpace'), name).proxy().name());
      expect(await Promise.all(calls)).to.eql(['b', 'a', 'b']);
    }
  });

  it("rolls a @Transactional service back and answers once, apart from the caller's transaction", async () => {
    const code = `
      @RemotingService export class Bank {
        @GigaSpaceContext gigaSpace;
        runs = 0;
        @Transactional async pay(id, fails) {
          this.runs++;
          await this.gigaSpace.write(new SpaceDocument('Payment', { id }));
          if (fails) throw new RangeError('no funds');
        }
      }`;
    const xml = `${EXPORTER}<tx:annotation-driven/>${container('<os-events:tx-support tx-manager="tx"/>')}`;
    const unit = await startUnit(xml, source(code));
    const gigaSpace = unit.getBean('gigaSpace');
    for (const Configurer of [ExecutorRemotingProxyConfigurer, EventDrivenRemotingProxyConfigurer]) {
      const bank = new Configurer(gigaSpace, 'Bank').proxy();
      expect(await failureOf(bank.pay(1, true))).to.include({ name: 'RangeError', message: 'no funds' });
      await failureOf(unit.getBean('tx').execute(() => bank.pay(2).then(() => Promise.reject(new Error('undo')))));
      expect((await gigaSpace.takeMultiple('Payment')).map(({ properties }) => properties.id)).to.eql([2]);
    }
    expect(unit.getBean('bank').runs).to.equal(4);
    expect(unit.log.filter(({ message }) => message.includes('a remote call does not join'))).to.have.length(2);
  });

  it('answers while the space is full, and writes nothing behind', async () => {
    const code = `${DESK} export class Endpoint { seen = []; synchronize(changes) { this.seen.push(...changes); } }`;
    const xml = EXPORTER.replace('id="space"', 'id="space" capacity="1" space-sync-endpoint="endpoint"');
    const unit = await startUnit(`${xml}${container()}<bean id="endpoint" class="Endpoint"/>`, source(code));
    const gigaSpace = unit.getBean('gigaSpace');
    await gigaSpace.write(new SpaceDocument('Item', { id: 1 }));
    for (const Configurer of [ExecutorRemotingProxyConfigurer, EventDrivenRemotingProxyConfigurer]) {
      expect(await new Configurer(gigaSpace, 'Desk').proxy().where()).to.equal(1);
    }
    await unit.idle();
    expect(unit.getBean('endpoint').seen.map(({ typeName }) => typeName)).to.eql(['Item']);
  });

  const proxy = (attributes, children = '') =>
    `${EXPORTER}<os-remoting:executor-proxy ${attributes}>${children}</os-remoting:executor-proxy>`;
  const MISTAKES = [
    [proxy('interface="Desk"', '<os-remoting:aspect ref="desk"/>'), '<os-remoting:aspect> is not supported'],
    [proxy('interface="Desk"', '<os-remoting:meta-arguments-handler ref="desk"/>'), 'meta-arguments-handler> is not'],
    [proxy('interface="Desk"', '<os-remoting:routing-handler ref="desk"/>'), 'with the method computeRouting'],
    [proxy('interface="Dsk"'), 'class "Dsk" was not found'],
    [ANNOTATIONS, 'Desk uses @RemotingService, but the unit has no exporter'],
    [EXPORTER.replace('<os-remoting:annotation-support/>', ''), 'Add <os-remoting:annotation-support/>'],
    [EXPORTER, 'cannot tell which service it is for', '@ExecutorProxy desk;'],
    [
      EXPORTER,
      'remoteInvocationAspect is not supported',
      '@ExecutorProxy({ remoteInvocationAspectType: Order }) d: Desk;',
    ],
    [EXPORTER, 'needs broadcast to be true', '@ExecutorProxy({ remoteResultReducer: { reduce() {} } }) d: Desk;'],
    [EXPORTER, 'has no property "broadcast"', '@EventDrivenProxy({ broadcast: true }) d: Desk;'],
  ];
  for (const [xml, expected, member = ''] of MISTAKES) {
    it(`reports: ${expected}`, async () => {
      const problems = await problemsOf(xml, source(`${DESK} @Component export class Client { ${member} }`));
      expect(problems).to.have.length(1);
      expect(problems[0]).to.include(expected);
    });
  }
});
