import { fileURLToPath } from 'node:url';
import { type Assembly, onlyKnown, type Resource } from './assembly.js';
import type { Iam } from './iam.js';
import { named, type Process, type Processes } from './processes.js';

const RUNTIME = fileURLToPath(new URL('runtime.mjs', import.meta.url));
const PAYLOAD_LIMIT = 6 * 2 ** 20;

export type OnChunk = (part: { metadata?; chunk: Buffer }) => void;

/** Lambda: each function's real bundle in child processes, under its template's limits. */
export class Functions {
  readonly invocations: { id: string; event; milliseconds?: number }[] = [];
  private readonly idle = new Map<Resource, Process[]>();
  private readonly busy = new Map<Resource, number>();

  constructor(
    private readonly assembly: Assembly,
    private readonly iam: Iam,
    private readonly processes: Processes,
  ) {
    for (const lambda of assembly.ofType('Lambda::Function')) {
      const { Runtime, Environment, ...rest } = lambda.properties;
      const played = ['Code', 'Handler', 'Role', 'Timeout', 'MemorySize', 'ReservedConcurrentExecutions'];
      onlyKnown(lambda.id, rest, [
        ...played,
        'Architectures',
        'EphemeralStorage',
        'LoggingConfig',
        'DeadLetterConfig',
        'Tags',
      ]);
      if (Runtime !== `nodejs${process.versions.node.split('.')[0]}.x`)
        throw new Error(`${lambda.id} runs on ${Runtime}, and the rig on Node ${process.versions.node}.`);
      if (JSON.stringify(Environment.Variables).length > 4096)
        throw new Error(`${lambda.id} has too much environment.`);
      this.idle.set(lambda, []);
      this.busy.set(lambda, 0);
    }
  }

  /** A service may invoke a function only if a permission names both it and its source. */
  permits(functionArn: string, service: string, sourceArn: string): boolean {
    return this.assembly
      .ofType('Lambda::Permission')
      .some(
        ({ properties: { FunctionName, Principal, SourceArn } }) =>
          FunctionName === functionArn &&
          Principal === service &&
          new RegExp(`^${SourceArn.replaceAll('*', '.*')}$`).test(sourceArn),
      );
  }

  async invoke(reference: string, event, onChunk?: OnChunk) {
    const lambda = this.assembly.find('Lambda::Function', reference);
    const { Timeout, ReservedConcurrentExecutions } = lambda.properties;
    const payload = JSON.stringify(event);
    if (Buffer.byteLength(payload) > PAYLOAD_LIMIT) throw named('Lambda.RequestTooLargeException', 'Over 6 MB');
    if (this.busy.get(lambda) >= ReservedConcurrentExecutions)
      throw named('Lambda.TooManyRequestsException', 'Rate Exceeded');
    this.busy.set(lambda, this.busy.get(lambda) + 1);
    const invocation = { id: lambda.id, event, milliseconds: undefined };
    this.invocations.push(invocation);
    const start = performance.now();
    const running = this.idle.get(lambda).pop() ?? this.start(lambda);
    running.event = event;
    const timer = setTimeout(() => {
      running.death = 'Sandbox.Timedout';
      running.child.kill('SIGKILL');
    }, Timeout * 1000);
    const answered = Promise.withResolvers<{ result?: string; error? }>();
    const listen = (message) => ('chunk' in message ? onChunk(message) : answered.resolve(message));
    running.child.on('message', listen).send(JSON.parse(payload));
    const answer = await Promise.race([answered.promise, running.closed.then(() => undefined)]);
    clearTimeout(timer);
    running.child.off('message', listen);
    invocation.milliseconds = performance.now() - start;
    this.busy.set(lambda, this.busy.get(lambda) - 1);
    if (!answer) throw named(running.death ?? 'Runtime.ExitError', 'The runtime exited.');
    if (!running.child.killed) this.idle.get(lambda).push(running);
    if (answer.error) throw named(answer.error.errorType, JSON.stringify(answer.error));
    return JSON.parse(answer.result);
  }

  private start({ id, properties: { Code, Handler, Role, MemorySize, Environment } }: Resource): Process {
    const command = ['node', `--max-old-space-size=${Math.floor(MemorySize * 0.9)}`, RUNTIME, Handler];
    const folder = this.assembly.asset(Code.S3Key, this.processes.folder);
    const role = this.iam.assume(Role, 'lambda.amazonaws.com');
    return this.processes.start(id, role, folder, command, Environment.Variables, true);
  }
}
