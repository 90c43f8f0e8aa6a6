export const SPACE = `
  <os-core:embedded-space id="space" space-name="tweets">
    <os-core:space-type type-name="Tweet"><os-core:id property="Id"/></os-core:space-type>
  </os-core:embedded-space>
  <os-core:giga-space id="gigaSpace" space="space"/>`;

export const JOB = '<bean id="job" class="./Job.ts#Job"/>';

/** The files of a class `Job`, which notes the signal of each run in `calls`, and then does its `work`. */
export function jobFiles(schedule) {
  const code = `
    import { Scheduled } from 'spaceunit';
    export class Job {
      calls = [];
      work = () => {};
      @Scheduled(${schedule})
      run(signal) {
        this.calls.push(signal);
        return this.work(signal);
      }
    }`;
  return { 'Job.ts': code };
}

/** A promise, with the function `open` that resolves it. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}
