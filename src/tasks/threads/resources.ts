import type { Class, MemberMarks } from '../../common/decorators.js';
import { messageOf } from '../../common/errors.js';
import { onDeployed, onUndeployed, type ResourceClass, resourceFields } from '../decorators.js';

type Members = Record<string | symbol, unknown>;
type Injection = readonly [member: string | symbol, resource: object];

export class ResourceFailure extends Error {
  constructor(
    readonly resource: string,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

/** The resources of one deployment in one thread, which runs one job at a time. */
export class Resources {
  /** In the order in which they became ready. */
  readonly #instances = new Map<ResourceClass, object>();
  readonly #injections = new Map<Class, Injection[]>();

  /** Fills a job's fields, unless some resource of its class has yet to be deployed. */
  inject(target: object): boolean {
    const injections = this.#injections.get(target.constructor as Class);
    if (!injections) return false;
    for (const [member, resource] of injections) (target as Members)[member] = resource;
    return true;
  }

  /** Deploys the resources of an object's class, and fills its fields. One that fails is tried again next time. */
  async provide(target: object): Promise<void> {
    const injections: Injection[] = [];
    for (const { member, options: type } of resourceFields.of(target.constructor as Class)) {
      injections.push([member, this.#instances.get(type) ?? (await this.#deploy(type))]);
    }
    this.#injections.set(target.constructor as Class, injections);
    this.inject(target);
  }

  /** Ends every resource, the latest first, and says which failed. */
  async undeploy(): Promise<string[]> {
    const failures: string[] = [];
    const instances = [...this.#instances].reverse();
    this.#instances.clear();
    for (const [type, instance] of instances) {
      await call(onUndeployed, instance).catch((error: unknown) => failures.push(`${type.name}: ${messageOf(error)}`));
    }
    return failures;
  }

  async #deploy(type: ResourceClass): Promise<object> {
    try {
      const instance = new type();
      await this.provide(instance);
      await call(onDeployed, instance);
      this.#instances.set(type, instance);
      return instance;
    } catch (error) {
      throw error instanceof ResourceFailure ? error : new ResourceFailure(type.name, error);
    }
  }
}

async function call(marks: MemberMarks<undefined>, instance: object): Promise<void> {
  for (const { member } of marks.of(instance.constructor as Class)) {
    await ((instance as Members)[member] as () => unknown).call(instance);
  }
}
