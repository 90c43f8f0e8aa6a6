import type { Class } from '../common/decorators.js';
import { Decimal } from '../query/decimal.js';
import { Binary, BsonValue, ObjectId, Uuid } from '../query/typed-values.js';
import { SpaceDocument } from '../space/entries/space-document.js';
import type { Classes } from './encoding.js';
import { NotTransferableError } from './errors.js';

const VALUES = [SpaceDocument, ObjectId, Uuid, Decimal, Binary, BsonValue];
const BUILT_IN = [...VALUES, NotTransferableError, TypeError, RangeError, SyntaxError, ReferenceError, URIError];

/** Classes by an id that means the same to a caller and to a node: `module#Name`. */
export class ClassTable implements Classes {
  readonly #ids = new Map<object, string>();
  readonly #prototypes = new Map<string, object>();

  constructor() {
    for (const type of BUILT_IN) this.add('', type);
  }

  add(module: string, type: Class): void {
    const id = `${module}#${type.name}`;
    const prototype = type.prototype as object;
    if (!this.#ids.has(prototype)) this.#ids.set(prototype, id);
    this.#prototypes.set(id, prototype);
  }

  /** Adds those of a module's values that are classes, unless their names are taken. */
  addAll(module: string, values: object): void {
    for (const value of Object.values(values)) {
      if (typeof value !== 'function' || !(value as Class).prototype) continue;
      if (!this.#prototypes.has(`${module}#${(value as Class).name}`)) this.add(module, value as Class);
    }
  }

  has(type: Class): boolean {
    return this.#ids.has(type.prototype as object);
  }

  idOf(instance: object): string | undefined {
    return this.#ids.get(Object.getPrototypeOf(instance) as object);
  }

  prototypeOf(id: string): object | undefined {
    return this.#prototypes.get(id);
  }
}
