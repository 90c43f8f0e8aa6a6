/** A module whose beans write what happens to them into a journal. */
export const JOURNAL = `
  import { setImmediate as tick } from 'node:timers/promises';
  export class Journal { lines: string[] = []; }
  export class Part {
    journal!: Journal;
    needs: unknown;
    failsAt = '';
    constructor(readonly name: string) {}
    async open() { await this.note('open'); }
    async close() { await this.note('close'); }
    async note(what: string) {
      await tick();
      if (what === this.failsAt) throw new Error(this.name + ' cannot ' + what);
      this.journal.lines.push(what + ' ' + this.name);
    }
  }
  export const shared = new Journal();
  export class Journals { static shared(): Journal { return shared; } }`;

export const journalBean = '<bean id="journal" class="Journals" factory-method="shared"/>';

export function part(name, attributes = '', children = '') {
  const usual = `class="Part" c:name="${name}" p:journal-ref="journal" init-method="open" destroy-method="close"`;
  return `<bean id="${name}" ${usual} ${attributes}>${children}</bean>`;
}

/** A class that takes anything. */
export const BOX = { 'box.ts': 'export class Box { value: unknown; other: unknown; }' };
