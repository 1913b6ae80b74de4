# Publishes a tag's archives, image and chart under the repository that this runs in.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
      REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Name the image and the chart, in lower case as registries require
        run: |
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          echo "CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts" >>"$GITHUB_ENV"
      - name: Build the archives and the chart before anything is published
        run: |
          make dist
          tools/install.sh helm
          PATH=$PWD/.tools/bin:$PATH tools/dist-chart.sh bin/chart
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          .tools/bin/helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Push the image, and then the chart that names it
        run: |
          make image
          .tools/bin/helm push bin/chart/*.tgz "$CHARTS"
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          notes="Image: \`$IMAGE:${VERSION#v}\`. Chart: \`$CHARTS/capacity-exporter\`."
          flags=(--verify-tag --generate-notes --notes "$notes")
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$VERSION" "${flags[@]}" dist/*
