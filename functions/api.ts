import { openArchive } from '../bin/aws.js';
import { originOf } from '../bin/aws-http.js';
import { apiApp } from '../lib/api/http/api-app.js';
import { gatewayHandler } from '../lib/hosts/aws/gateway.js';

const origin = originOf(apiApp);

export const handler = gatewayHandler(() => openArchive().then(() => origin));
