import type { XmlHandler } from '../../../formats/xml.js';
import { detached, type Findings, quoted } from '../report.js';

/** AIP15, AIP16 and AIP18, over all PREMIS documents of an AIP, since one may describe the agents of another. */
export class Provenance {
  private readonly described = new Set<string>();
  /** The first place at which each agent is named. */
  private readonly named = new Map<string, { file: string; line: number }>();

  constructor(private readonly findings: Findings) {}

  reader(file: string): XmlHandler {
    let inEvent = new Set<string>();
    let text = '';
    return {
      open({ name }) {
        if (name === 'event') inEvent = new Set();
        text = '';
      },
      text(more) {
        if (text.length < 1000) text += more;
      },
      close: ({ name, namespace, line }) => {
        if (!/premis/.test(namespace)) return;
        if (name === 'eventIdentifier' || name === 'linkingAgentIdentifier') inEvent.add(name);
        else if (name === 'agentIdentifierValue') this.described.add(detached(text.trim()));
        else if (name === 'linkingAgentIdentifierValue' && !this.named.has(text.trim()))
          this.named.set(detached(text.trim()), { file, line });
        else if (name === 'event') {
          if (!inEvent.has('eventIdentifier'))
            this.findings.warning('AIP15', file, `Line ${line}: The event has no id.`);
          if (!inEvent.has('linkingAgentIdentifier'))
            this.findings.error('AIP16', file, `Line ${line}: The event is not linked to the agent that caused it.`);
        }
      },
    };
  }

  finish(): void {
    for (const [agent, { file, line }] of this.named)
      if (!this.described.has(agent))
        this.findings.error('AIP18', file, `Line ${line}: No agent element describes the agent ${quoted(agent)}.`);
  }
}
