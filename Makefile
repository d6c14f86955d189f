GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
TESTFLAGS ?= -timeout 20m

.PHONY: test demo lint

# Tests on SQLite and PostgreSQL: the one in GORMPROJ_TEST_DSN, or a throwaway.
test:
	.ci/with-postgres go test -race $(TESTFLAGS) ./...

# The bank example's short story, on SQLite.
demo:
	go run ./examples/bank

# The linters in .golangci.yml, gofmt among them.
lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --allow-parallel-runners ./...

.bin/golangci-lint-%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
