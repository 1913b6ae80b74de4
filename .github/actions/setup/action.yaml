name: Set up
description: Prepares a job in the golang image to run make, and restores its test tools and Go's caches.

inputs:
  tools:
    description: Names the set of tools that the job installs. Jobs with the same name share a cache.
    required: true

runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - name: Let git read the checkout, which the runner's user owns
      shell: bash
      run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - name: Find Go's caches
      id: go
      shell: bash
      run: |
        {
          echo "version=$(go env GOVERSION)"
          echo "build=$(go env GOCACHE)"
          echo "modules=$(go env GOMODCACHE)"
        } >>"$GITHUB_OUTPUT"
    # tools/install.sh keeps whatever is there, so only an exact key may be restored. .tools/built has the product.
    - uses: actions/cache@v4
      with:
        path: |
          .tools/*
          !.tools/built
        key: tools-${{ inputs.tools }}-${{ runner.arch }}-${{ hashFiles('tools/install.sh', 'tools/node-guest.sh', 'tools/*/go.sum') }}
    - uses: actions/cache@v4
      with:
        path: |
          ${{ steps.go.outputs.build }}
          ${{ steps.go.outputs.modules }}
        key: go-${{ inputs.tools }}-${{ runner.arch }}-${{ steps.go.outputs.version }}-${{ hashFiles('go.sum', '*/go.sum') }}
        restore-keys: go-${{ inputs.tools }}-${{ runner.arch }}-${{ steps.go.outputs.version }}-
