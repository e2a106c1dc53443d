import { RemovalPolicy } from 'aws-cdk-lib';
import { EbsDeviceVolumeType } from 'aws-cdk-lib/aws-ec2';
import { Domain, EngineVersion, TLSSecurityPolicy } from 'aws-cdk-lib/aws-opensearchservice';
import { Construct } from 'constructs';
import type { Settings } from './settings.js';
import { pin } from './storage.js';
import { waive } from './waivers.js';

/** The OpenSearch domain. It has no policy of its own, so it admits only requests signed by a role with a grant. */
export class Search extends Construct {
  readonly domain: Domain;

  constructor(scope: Construct, id: string, { search }: Settings) {
    super(scope, id);
    const zones = Math.min(search.nodes, 3);
    this.domain = new Domain(this, 'Domain', {
      version: EngineVersion.OPENSEARCH_3_5,
      capacity: {
        dataNodeInstanceType: search.instanceType,
        dataNodes: search.nodes,
        multiAzWithStandbyEnabled: false,
      },
      zoneAwareness: zones > 1 ? { enabled: true, availabilityZoneCount: zones } : undefined,
      ebs: { volumeSize: search.diskGiB, volumeType: EbsDeviceVolumeType.GP3 },
      encryptionAtRest: { enabled: true },
      nodeToNodeEncryption: true,
      enforceHttps: true,
      tlsSecurityPolicy: TLSSecurityPolicy.TLS_1_2,
      enableVersionUpgrade: true,
      // Each restriction of a collection is a clause of every query on it.
      advancedOptions: { 'indices.query.bool.max_clause_count': '16384' },
      // The index can be made again from the archive bucket, and a domain that was left behind would go on costing.
      removalPolicy: RemovalPolicy.DESTROY,
    });
    pin(this.domain, 'Domain');
    waive(this.domain, {
      OS1: 'IAM alone admits requests. In a VPC, every function would need a NAT gateway.',
      OS3: 'Functions have no fixed addresses to allow.',
      OS4: 'Dedicated master nodes would cost more than the whole default domain, whose index can be rebuilt.',
      OS5: 'With no access policy, every unsigned request is refused.',
      OS7: 'One node is the default. With more, they are spread over zones.',
      OS9: 'Slow logs would record what readers search for.',
    });
  }
}
