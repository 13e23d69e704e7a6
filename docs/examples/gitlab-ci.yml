# For a workspace's repository, as .gitlab-ci.yml. QUALIFY_PASSPHRASE is a CI variable of the type File.
.gate:
  tags: [qualified-node]
  variables:
    GIT_DEPTH: 0
  artifacts:
    when: always
    paths: [gate]
    reports:
      junit: gate/junit.xml

try-the-change:
  extends: .gate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - qualify gate --candidate --out gate --as "CI runner" --passphrase-file "$QUALIFY_PASSPHRASE"

before-deploying:
  extends: .gate
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - qualify gate --out gate --as "CI runner" --passphrase-file "$QUALIFY_PASSPHRASE"
