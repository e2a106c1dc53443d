# Keeps the AWS SDK and the CDK from looking for credentials, metadata or Docker, and from sending telemetry.
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
export AWS_REGION=eu-west-2 AWS_ENDPOINT_URL=http://127.0.0.1:${MOTO_PORT:-45000}
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
# moto gives the wrong checksum for an object that was uploaded in parts.
export AWS_RESPONSE_CHECKSUM_VALIDATION=WHEN_REQUIRED
export CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=true CDK_DOCKER=/bin/false
unset AWS_PROFILE AWS_SESSION_TOKEN
