import { join } from 'node:path';
import { beansXml, writeUnit } from '../support/unit.ts';

const GIGA_SPACE = `<os-core:distributed-tx-manager id="tx"/>
  <os-core:giga-space id="gigaSpace" space="space" tx-manager="tx"/>`;

export const owning = (name) => `<os-core:embedded-space id="space" space-name="${name}"/>${GIGA_SPACE}`;
export const reaching = (name) => `<os-core:space-proxy id="space" space-name="${name}"/>${GIGA_SPACE}`;

/** Writes `count` orders as it starts, and the order `last` as it stops. */
export const feeding = (count, more = '') =>
  `<bean id="feeder" class="../beans.js#Feeder" p:gigaSpace-ref="gigaSpace" p:count="${count}" ${more}
         init-method="start" destroy-method="stop"/>`;

/** Turns each entry of one type into one of another. */
export const turning = (from, to, id = `to${to}`) =>
  `<os-events:polling-container id="${id}" giga-space="gigaSpace">
    <os-core:sql-query class-name="${from}" where=""/>
    <os-events:listener><os-events:method-adapter method-name="turn">
      <os-events:delegate><bean class="../beans.js#Turner" p:to="${to}"/></os-events:delegate>
    </os-events:method-adapter></os-events:listener>
  </os-events:polling-container>`;

export const archiving = (type) => `<os-archive:sqlite-archive-handler id="handler" file="archive.db"/>
  <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
    <os-core:sql-query class-name="${type}" where=""/>
  </os-archive:archive-container>`;

/** Notes its unit's start and stop in `globalThis.unitEvents`, and fails in the phase that `fails` names. */
export const noting = (fails = 'never') =>
  `<bean id="noter" class="../beans.js#Noter" p:unit="\${clusterInfo.name}" p:fails="${fails}"
         init-method="start" destroy-method="stop"/>`;

const BEANS = `
  import { setTimeout as delay } from 'node:timers/promises';
  import { SpaceDocument } from 'spaceunit';
  export class Feeder {
    gigaSpace; count = 0; last = '';
    async start() { for (let id = 0; id < this.count; id++) await this.#write(id); }
    async stop() { if (this.last) await this.#write(this.last); }
    #write(id) { return this.gigaSpace.write(new SpaceDocument('Order', { id })); }
  }
  export class Turner {
    to = '';
    async turn({ properties }) { await delay(1); return new SpaceDocument(this.to, properties); }
  }
  export class Noter {
    unit = ''; fails = '';
    start() { this.#note('start'); }
    stop() { this.#note('stop'); }
    #note(phase) {
      if (phase === this.fails) throw new Error(this.unit + ' cannot ' + phase);
      globalThis.unitEvents?.push(phase + ' ' + this.unit);
    }
  }`;

/** Writes units into folders beside each other. `paths` are in the order given. */
export function writeUnits(units, files = {}) {
  const xml = Object.entries(units).map(([name, elements]) => [`${name}/pu.xml`, beansXml(elements)]);
  const shared = { 'package.json': '{"type":"module"}', 'beans.js': BEANS };
  const root = writeUnit(undefined, { ...shared, ...Object.fromEntries(xml), ...files });
  return { root, paths: Object.keys(units).map((name) => join(root, name)) };
}
