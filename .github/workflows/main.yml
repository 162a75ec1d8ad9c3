name: Test and deploy

on: push

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      # The last one is the default. Lambda and Databricks run the other.
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.12
            3.11
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "17"}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # One job, so that one approval covers all three deployments.
  deploy:
    needs: test
    if: github.ref == 'refs/heads/main' && vars.AWS_REGION != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: production
    concurrency: production
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: aws-actions/setup-sam@v2
        with: {use-installer: true}
      - uses: databricks/setup-cli@v1.22.1
      - run: make lambda

      # These secrets are names, not keys. As secrets they stay out of the log.
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ secrets.AWS_DEPLOY_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
          mask-aws-account-id: true
      - name: AWS
        env:
          STACK_ROLE: ${{ secrets.AWS_STACK_ROLE }}
          PACKAGES: ${{ secrets.AWS_PACKAGES }}
          ALERT_EMAIL: ${{ secrets.ALERT_EMAIL }}
          UNITY_CATALOG_ROLE: ${{ secrets.UNITY_CATALOG_ROLE }}
          EXTERNAL_IDS: ${{ secrets.EXTERNAL_IDS }}
          SERVE_SITE: ${{ vars.SERVE_SITE || 'false' }}
          SAM_CLI_TELEMETRY: "0"
        run: |
          # Its standard output names the buckets. Failures go to standard error.
          sam deploy --template-file infra/template.yaml --stack-name registry-lakehouse \
            --role-arn "$STACK_ROLE" --s3-bucket "$PACKAGES" --capabilities CAPABILITY_NAMED_IAM \
            --no-confirm-changeset --no-fail-on-empty-changeset --parameter-overrides \
            "AlertEmail=$ALERT_EMAIL" "UnityCatalogRoleArn=$UNITY_CATALOG_ROLE" \
            "ExternalIds=$EXTERNAL_IDS" "ServeSite=$SERVE_SITE" >/dev/null
          for pair in LakeBucket:lake_bucket SiteBucket:site_bucket; do
            name=$(aws cloudformation describe-stacks --stack-name registry-lakehouse --output text \
              --query "Stacks[0].Outputs[?OutputKey=='${pair%:*}'].OutputValue")
            echo "::add-mask::$name"
            echo "BUNDLE_VAR_${pair#*:}=$name" >>"$GITHUB_ENV"
          done

      - name: Databricks
        env:
          DATABRICKS_AUTH_TYPE: github-oidc
          DATABRICKS_HOST: ${{ secrets.DATABRICKS_HOST }}
          DATABRICKS_CLIENT_ID: ${{ secrets.DATABRICKS_CLIENT_ID }}
          BUNDLE_VAR_aws_region: ${{ vars.AWS_REGION }}
          BUNDLE_VAR_alert_email: ${{ secrets.ALERT_EMAIL }}
          BUNDLE_VAR_analysts: ${{ vars.ANALYSTS }}
          BUNDLE_VAR_job_schedule: ${{ vars.DAGSTER_CLOUD_ORGANIZATION && 'PAUSED' || 'UNPAUSED' }}
        run: databricks bundle deploy --target production

      - name: Dagster+
        if: vars.DAGSTER_CLOUD_ORGANIZATION != ''
        env:
          DAGSTER_CLOUD_ORGANIZATION: ${{ vars.DAGSTER_CLOUD_ORGANIZATION }}
          DAGSTER_CLOUD_API_TOKEN: ${{ secrets.DAGSTER_CLOUD_API_TOKEN }}
        run: infra/deploy-dagster --deployment prod --commit-hash "$GITHUB_SHA"
