import {
  EventDrivenRemotingProxyConfigurer,
  ExecutorProxy,
  ExecutorRemotingProxyConfigurer,
  type GigaSpace,
  type Remote,
  type RemoteResultReducer,
  RemotingService,
  Routing,
} from 'spaceunit';

declare const gigaSpace: GigaSpace;

@RemotingService
class Calculator {
  memory = 0;

  @Routing
  add(a: number, b: number): number {
    return this.round(a + b);
  }

  @Routing('length')
  async spell(digits: string): Promise<string[]> {
    return digits.split('');
  }

  private round(n: number): number {
    return Math.round(n);
  }
}

export class Client {
  @ExecutorProxy calculator!: Remote<Calculator>;
  @ExecutorProxy({ interface: Calculator, timeout: 100 }) impatient!: Remote<Calculator>;
}

const sum: RemoteResultReducer<number, number> = {
  reduce: (results) => results.reduce((total, { result = 0 }) => total + result, 0),
};
const proxy = new ExecutorRemotingProxyConfigurer(gigaSpace, Calculator).timeout(100).broadcast(sum).proxy();
export const total: Promise<number> = proxy.add(1, 2);
export const digits: Promise<string[]> = proxy.spell('12');
export const byName = new EventDrivenRemotingProxyConfigurer<Calculator>(gigaSpace, 'Calculator').proxy().add(1, 2);

// @ts-expect-error The arguments are checked.
void proxy.add('1', 2);
// @ts-expect-error A field is no method.
export const field = proxy.memory;
// @ts-expect-error Nor is a private method exported.
void proxy.round(1);
