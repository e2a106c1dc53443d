import { randomUUID } from 'node:crypto';
import { GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { StateMachine } from 'aws-local-stepfunctions';
import pMap from 'p-map';
import { type Assembly, onlyKnown } from './assembly.js';
import type { Batch } from './batch.js';
import type { Functions } from './functions.js';
import { type Answer, json } from './http.js';
import type { Iam } from './iam.js';
import { motoS3 } from './moto.js';
import { named } from './processes.js';
import { jsonError } from './proxy.js';

const FLOW = ['Type', 'Next', 'End', 'ResultPath', 'Retry', 'Catch'];
/** The interpreter accepts fields that it does not implement, so only these are let through. */
const FIELDS = {
  Task: [...FLOW, 'Resource', 'Parameters'],
  Parallel: [...FLOW, 'Branches'],
  Map: [...FLOW, 'ItemReader', 'ItemSelector', 'ItemProcessor', 'MaxConcurrency', 'ResultWriter'],
  Choice: ['Type', 'Choices', 'Default'],
  Wait: ['Type', 'Seconds', 'Next'],
  Fail: ['Type', 'ErrorPath', 'CausePath'],
  Succeed: ['Type'],
};
/** In milliseconds, for every wait and every pause before a retry. */
const PAUSE = 100;
const DATA_LIMIT = 256 * 1024;

interface Execution {
  arn: string;
  machineArn: string;
  role: string;
  input: string;
  status: string;
  error?: string;
  cause?: string;
  stop: AbortController;
}

const fill = (Parameters: object, input: object, context = {}) =>
  new StateMachine({ StartAt: 'fill', States: { fill: { Type: 'Pass', Parameters, End: true } } }).run(input as never, {
    context,
  }).result as Promise<Record<string, string>>;

/** Step Functions: the synthesised definitions on an interpreter, which is taught Distributed Map and service tasks. */
export class Machines {
  readonly executions = new Map<string, Execution>();
  /** What Step Functions charges for. */
  transitions = 0;

  constructor(
    private readonly assembly: Assembly,
    private readonly services: { iam: Iam; functions: Functions; batch: Batch },
    private readonly announce: (detail: object) => void,
    private readonly onFault: (error: Error) => void,
  ) {}

  call(operation: string, request): Answer {
    if (operation === 'StartExecution') return this.start(request);
    const execution = this.executions.get(request.executionArn);
    if (!execution) return jsonError('ExecutionDoesNotExist');
    const { status, error, cause } = execution;
    if (operation === 'DescribeExecution') return json({ status, error, cause });
    if (operation !== 'StopExecution') throw new Error(`The rig does not understand ${operation}.`);
    this.end(execution, 'ABORTED', request.error, request.cause);
    return json({});
  }

  end(execution: Execution, status: string, error?: string, cause?: string): void {
    if (execution.status !== 'RUNNING') return;
    Object.assign(execution, { status, error, cause });
    execution.stop.abort();
    const { arn: executionArn, machineArn: stateMachineArn, input } = execution;
    this.announce({ executionArn, stateMachineArn, status, input, error: error ?? null, cause: cause ?? null });
  }

  private start({ stateMachineArn, name, input }): Answer {
    if (!/^[\w-]{1,80}$/.test(name)) return jsonError('InvalidName');
    const executionArn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
    const known = this.executions.get(executionArn);
    if (known)
      return known.status === 'RUNNING' && known.input === input ? json({}) : jsonError('ExecutionAlreadyExists');
    const { properties } = this.assembly.find('StepFunctions::StateMachine', stateMachineArn);
    const role = this.services.iam.assume(properties.RoleArn, 'states.amazonaws.com');
    const stop = new AbortController();
    const execution = { arn: executionArn, machineArn: stateMachineArn, role, input, status: 'RUNNING', stop };
    this.executions.set(executionArn, execution);
    this.interpret(execution, JSON.parse(properties.DefinitionString), JSON.parse(input), stop.signal).then(
      () => this.end(execution, 'SUCCEEDED'),
      ({ cause, message }) => this.end(execution, 'FAILED', cause?.name, cause?.message ?? message),
    );
    return json({ executionArn });
  }

  private async interpret(execution: Execution, definition, input, signal: AbortSignal) {
    const overrides = { taskResourceLocalHandlers: {}, waitTimeOverrides: {}, retryIntervalOverrides: {} };
    const adapt = ({ StartAt, States, ...rest }) => {
      onlyKnown('a definition', rest, ['TimeoutSeconds', 'ProcessorConfig']);
      const adapted = Object.entries<never>(States).map(([name, { QueryLanguage = 'JSONPath', ...state }]) => {
        if (QueryLanguage !== 'JSONPath') throw new Error(`The rig does not understand ${QueryLanguage}.`);
        onlyKnown(name, state, FIELDS[state.Type] ?? []);
        overrides.waitTimeOverrides[name] = PAUSE;
        overrides.retryIntervalOverrides[name] = PAUSE;
        if (state.Type === 'Parallel') return [name, { ...state, Branches: state.Branches.map(adapt) }];
        if (state.Type !== 'Task' && state.Type !== 'Map') return [name, state];
        overrides.taskResourceLocalHandlers[name] = (given) => this.task(execution, state, given, signal);
        const kept = Object.entries(state).filter(([field]) => FIELDS.Task.includes(field));
        // The interpreter's default time limit is a minute; that of AWS is years.
        return [name, { ...Object.fromEntries(kept), Type: 'Task', Resource: 'arn:aws:rig', TimeoutSeconds: 2e6 }];
      });
      return { StartAt, States: Object.fromEntries(adapted) };
    };
    let run: ReturnType<StateMachine['run']>;
    try {
      run = new StateMachine(adapt(definition), { validationOptions: { checkArn: false } }).run(input, { overrides });
    } catch (error) {
      this.onFault(error);
      throw error;
    }
    signal.addEventListener('abort', run.abort);
    void (async () => {
      for await (const { type } of run.eventLogs)
        if (type === 'StateEntered' || type === 'StateRetried') this.transitions++;
    })();
    return run.result.finally(() => signal.removeEventListener('abort', run.abort));
  }

  private async task(execution: Execution, state, input, signal: AbortSignal) {
    const { iam, functions, batch } = this.services;
    // The interpreter goes on in the branches of an execution that has been stopped.
    if (signal.aborted) return new Promise(() => {});
    const perform = () => {
      if (state.Type === 'Map') return this.distribute(execution, state, input, signal);
      if (state.Resource === 'arn:aws:states:::batch:submitJob.sync') return batch.run(execution.role, input, signal);
      iam.require(execution.role, 'lambda:InvokeFunction', state.Resource);
      return functions.invoke(state.Resource, input);
    };
    const result = await perform().catch((error) => {
      // Services fail with errors of their own names. A plain one is the rig's.
      if (error.name === 'Error' || error.name === 'TypeError') this.onFault(error);
      throw error;
    });
    if (JSON.stringify([input, result]).length > DATA_LIMIT) this.end(execution, 'FAILED', 'States.DataLimitExceeded');
    return result;
  }

  private async distribute(execution: Execution, state, input, signal: AbortSignal) {
    const { ItemReader, ItemSelector, ItemProcessor, MaxConcurrency, ResultWriter } = state;
    const { iam } = this.services;
    const understood =
      ItemReader.Resource === 'arn:aws:states:::s3:getObject' &&
      JSON.stringify(ItemReader.ReaderConfig) === '{"InputType":"JSONL"}' &&
      ItemProcessor.ProcessorConfig.Mode === 'DISTRIBUTED' &&
      ResultWriter?.Resource === 'arn:aws:states:::s3:putObject' &&
      MaxConcurrency > 0;
    if (!understood) throw new Error('The rig does not understand this Map.');
    const { Bucket, Key } = await fill(ItemReader.Parameters, input);
    iam.require(execution.role, 's3:GetObject', `arn:aws:s3:::${Bucket}/${Key}`);
    iam.require(execution.role, 'states:StartExecution', execution.machineArn);
    const lines = await motoS3.send(new GetObjectCommand({ Bucket, Key })).then(
      ({ Body }) => Body.transformToString(),
      (error) => Promise.reject(named('States.ItemReaderFailed', error.message)),
    );
    const siblings = new AbortController();
    const child = async (line: string, Index: number) => {
      this.transitions++;
      const selected = await fill(ItemSelector, input, { Map: { Item: { Index, Value: JSON.parse(line) } } });
      await this.interpret(execution, ItemProcessor, selected, AbortSignal.any([signal, siblings.signal]));
    };
    await pMap(lines.split('\n').filter(Boolean), child, { concurrency: MaxConcurrency }).catch(() => {
      siblings.abort();
      throw named('States.ExceedToleratedFailureThreshold', 'The specified tolerated failure threshold was exceeded');
    });
    const results = await fill(ResultWriter.Parameters, input);
    const manifest = { Bucket: results.Bucket, Key: `${results.Prefix}/${randomUUID()}/manifest.json` };
    iam.require(execution.role, 's3:PutObject', `arn:aws:s3:::${manifest.Bucket}/${manifest.Key}`);
    await motoS3.send(new PutObjectCommand({ ...manifest, Body: Buffer.from('{}') }));
    return { ResultWriterDetails: manifest };
  }
}
