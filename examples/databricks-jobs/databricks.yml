# The three daily jobs as Lakeflow Jobs, for a fleet whose services run elsewhere. See README.md.
bundle:
  name: tracejury

variables:
  service_principal:
    description: The application id of the service principal that the jobs run as.
  secret_scope:
    description: The secret scope whose keys become the jobs' environment variables.
    default: tracejury
  settings_file:
    description: The fleet's settings, from the repository's root. It must be under one of sync.paths.
    default: k8s/base/settings.env
  timezone:
    description: The schedules' zone, which should be TRACEJURY_TIMEZONE.
    default: Asia/Seoul

sync:
  paths: [., ../../k8s/base]

artifacts:
  tracejury:
    type: whl
    path: ../..
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

run_as:
  service_principal_name: ${var.service_principal}

targets:
  prod:
    default: true
    mode: production
    workspace:
      root_path: /Workspace/Users/${var.service_principal}/.bundle/${bundle.name}

resources:
  jobs:
    golden_single:
      name: tracejury-golden-single
      schedule:
        quartz_cron_expression: 0 0 2 * * ?
        timezone_id: ${var.timezone}
      max_concurrent_runs: 1
      timeout_seconds: 21600
      environments: &environments
        - environment_key: tracejury
          spec:
            environment_version: "4"
            dependencies: [../../dist/*.whl]
      tasks:
        - task_key: golden_single
          environment_key: tracejury
          max_retries: 1
          spark_python_task:
            python_file: job.py
            parameters:
              - ${workspace.file_path}/${var.settings_file}
              - ${var.secret_scope}
              - golden
              - run
              - --kind=single
              - --leave-scoring
              - --trigger={{job.trigger.type}}

    golden_multi:
      name: tracejury-golden-multi
      schedule:
        quartz_cron_expression: 0 0 3 * * ?
        timezone_id: ${var.timezone}
      max_concurrent_runs: 1
      timeout_seconds: 21600
      environments: *environments
      tasks:
        - task_key: golden_multi
          environment_key: tracejury
          max_retries: 1
          spark_python_task:
            python_file: job.py
            parameters:
              - ${workspace.file_path}/${var.settings_file}
              - ${var.secret_scope}
              - golden
              - run
              - --kind=multi
              - --leave-scoring
              - --trigger={{job.trigger.type}}

    fetch:
      name: tracejury-fetch
      schedule:
        quartz_cron_expression: 0 0 4 * * ?
        timezone_id: ${var.timezone}
      max_concurrent_runs: 1
      timeout_seconds: 21600
      environments: *environments
      tasks:
        - task_key: fetch
          environment_key: tracejury
          max_retries: 6
          min_retry_interval_millis: 300000
          spark_python_task:
            python_file: job.py
            parameters:
              - ${workspace.file_path}/${var.settings_file}
              - ${var.secret_scope}
              - fetch
              - --trigger={{job.trigger.type}}
