import { expect } from 'chai';
import { startUnit } from 'spaceunit/testing';
import { recordingLogger } from '../support/unit.ts';
import { owning, reaching, writeUnits } from '../unit/several-units.ts';

const MODEL = `
  export class Line {}
  export class Docket { constructor(id) { this.id = id; this.lines = new Map([[1, [new Line()]]]); this.self = this; } }
  export const isOwn = (docket) => docket instanceof Docket && docket.lines.get(1)[0] instanceof Line;`;

const DESK = `
  import { Docket, isOwn } from './model.js';
  export class Desk {
    gigaSpace;
    async file(docket) {
      await this.gigaSpace.writeMultiple([docket, new Docket(-docket.id)]);
      return { wasOwn: isOwn(docket), next: new Docket(docket.id + 10) };
    }
  }`;

const CLERK = `
  import { Docket, isOwn } from './model.js';
  export class Clerk {
    gigaSpace;
    async send(desk, id) {
      const { wasOwn, next } = await desk.file(new Docket(id));
      await this.gigaSpace.write(next);
      return [wasOwn, isOwn(next)];
    }
  }`;

describe('remote calls between units that each have a copy of a class', () => {
  it("give the service and the caller instances of their own unit's copy, which they can write", async () => {
    const { paths } = writeUnits(
      {
        office: `${owning('dockets')}<bean id="desk" class="Desk" p:gigaSpace-ref="gigaSpace"/>
          <os-remoting:service-exporter id="exporter"><os-remoting:service ref="desk"/></os-remoting:service-exporter>
          <os-events:polling-container giga-space="gigaSpace"><os-events:listener ref="exporter"/></os-events:polling-container>`,
        client: `${reaching('dockets')}<bean id="clerk" class="Clerk" p:gigaSpace-ref="gigaSpace"/>
          <os-remoting:executor-proxy id="executor" interface="Desk"/>
          <os-remoting:event-driven-proxy id="events" interface="Desk"/>`,
      },
      {
        'office/model.js': MODEL,
        'office/desk.js': DESK,
        'client/model.js': MODEL,
        'client/desk.js': 'export class Desk { file() {} }',
        'client/clerk.js': CLERK,
      },
    );
    await using group = await startUnit(paths, { logger: recordingLogger() });
    const clerk = group.getBean('clerk');
    expect(await clerk.send(group.getBean('executor'), 1)).to.eql([true, true]);
    expect(await clerk.send(group.getBean('events'), 2)).to.eql([true, true]);
    expect(await clerk.gigaSpace.count('Docket')).to.equal(6);
  });
});
