package history_test

// step is one thing that happens in a history. Only check waits for delivery.
type step interface{ isStep() }

type (
	// commit appends and imports events in one transaction.
	commit struct{ Events []event }
	// rollBack is a commit that never happens.
	rollBack struct{ Events []event }
	// reimport imports every imported event again, as it first was, and tries another event under each one's id.
	reimport struct{}
	// heal ends the fault of the event at a position.
	heal struct{ Position int64 }
	// check waits until delivery has gone as far as it can, and compares everything.
	check struct{}

	pause  struct{ Name string }
	resume struct{ Name string }
	// resolve retries or discards the oldest of a projection's own dead letters with the position and key.
	resolve struct {
		Name     string
		Position int64
		Key      string
		Discard  bool
	}

	rebuild    struct{ Name string }
	rebuildKey struct{ Name, Key string }
	verify     struct{ Name string }
	// redact gives an account's postings another amount.
	redact struct {
		Account string
		Amount  int
	}

	// stop and start are of the main process, which runs every projection.
	stop  struct{}
	start struct{ BatchSize, Partitions int }
	// startPeer and stopPeer are of a second process, which runs the stored projections.
	startPeer struct{ BatchSize, Partitions int }
	stopPeer  struct{}
	// deploy replaces all processes with a main one that has a projection's next version.
	// In a rolling deploy the old ones run until it has caught up.
	deploy struct {
		Name    string
		Rolling bool
	}
)

var everyStep = []step{
	commit{}, rollBack{}, reimport{}, heal{}, check{}, pause{}, resume{}, resolve{}, rebuild{}, rebuildKey{},
	verify{}, redact{}, stop{}, start{}, startPeer{}, stopPeer{}, deploy{},
}

// outcome is what a step returns to its caller.
type outcome struct {
	FailedAgain bool     // of resolve
	Differing   []string // of verify: the keys, sorted
	Redacted    int      // of redact: the number of events
}

func (commit) isStep()     {}
func (rollBack) isStep()   {}
func (reimport) isStep()   {}
func (heal) isStep()       {}
func (check) isStep()      {}
func (pause) isStep()      {}
func (resume) isStep()     {}
func (resolve) isStep()    {}
func (rebuild) isStep()    {}
func (rebuildKey) isStep() {}
func (verify) isStep()     {}
func (redact) isStep()     {}
func (stop) isStep()       {}
func (start) isStep()      {}
func (startPeer) isStep()  {}
func (stopPeer) isStep()   {}
func (deploy) isStep()     {}
