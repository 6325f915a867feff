package optimize

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// mostCopied bounds the nodes that the copies of one subplan add: each WITH query of a chain could double them.
const mostCopied = 600

// forest is a plan and its subplans, each of which comes after all that read it.
// It owns the subplans, and changes them in place.
type forest struct {
	root     plan.Node
	subplans []*plan.Subplan
}

func newForest(n plan.Node) *forest {
	f := &forest{root: plan.Transform(n, func(n plan.Node) plan.Node { return n })}
	seen := map[*plan.Subplan]bool{}
	var visit func(plan.Node)
	visit = func(n plan.Node) {
		eachNode(n, func(n plan.Node) {
			if reader, ok := n.(*plan.Shared); ok && !seen[reader.Subplan] {
				seen[reader.Subplan] = true
				visit(reader.Subplan.Node)
				f.subplans = append(f.subplans, reader.Subplan)
			}
		})
	}
	visit(f.root)
	slices.Reverse(f.subplans)
	return f
}

// eachNode is [plan.Walk] that enters no subplan.
func eachNode(n plan.Node, visit func(plan.Node)) {
	visit(n)
	for _, child := range n.Children() {
		eachNode(child, visit)
	}
}

func (f *forest) trees() []*plan.Node {
	trees := []*plan.Node{&f.root}
	for _, s := range f.subplans {
		trees = append(trees, &s.Node)
	}
	return trees
}

func readersIn(tree plan.Node, s *plan.Subplan) (readers []*plan.Shared) {
	eachNode(tree, func(n plan.Node) {
		if reader, ok := n.(*plan.Shared); ok && reader.Subplan == s {
			readers = append(readers, reader)
		}
	})
	return readers
}

func (f *forest) readers(s *plan.Subplan) (readers []*plan.Shared) {
	for _, tree := range f.trees() {
		readers = append(readers, readersIn(*tree, s)...)
	}
	return readers
}

// inline puts a copy of a subplan in place of each of its readers.
func (f *forest) inline(s *plan.Subplan, numbering *plan.Numbering) {
	var replace func(plan.Node) plan.Node
	replace = func(n plan.Node) plan.Node {
		if reader, ok := n.(*plan.Shared); ok && reader.Subplan == s {
			return inPlaceOf(reader, plan.Copy(s.Node, numbering))
		}
		return n.Map(plan.Mapping{Child: replace})
	}
	f.subplans = slices.DeleteFunc(f.subplans, func(other *plan.Subplan) bool { return other == s })
	for _, tree := range f.trees() {
		if len(readersIn(*tree, s)) > 0 {
			*tree = replace(*tree)
		}
	}
}

func inPlaceOf(reader *plan.Shared, n plan.Node) plan.Node {
	return &plan.Project{Input: n, Out: reader.Out, Exprs: plan.Refs(n.Columns())}
}

// mayCopy reports whether each of so many readers can have a copy of s.
func mayCopy(s *plan.Subplan, readers int) bool {
	nodes := 0
	volatile := false
	eachNode(s.Node, func(n plan.Node) {
		nodes++
		volatile = volatile || slices.ContainsFunc(plan.Exprs(n), function.Volatile)
	})
	return !s.Once && !volatile && nodes*readers <= mostCopied
}

// onlyScans reports whether n does little more than read its sources, which costs less than keeping its rows.
func onlyScans(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.Values, *plan.Shared, *plan.Filter, *plan.Project, *plan.Union:
		return function.All(n.Children(), onlyScans)
	}
	return false
}

// inlinePlainSubplans inlines the subplans for which that is best whatever their sizes are.
func (o *optimizer) inlinePlainSubplans(n plan.Node) plan.Node {
	f := newForest(n)
	for _, s := range slices.Clone(f.subplans) {
		o.poll()
		readers := len(f.readers(s))
		if readers == 1 || onlyScans(s.Node) && mayCopy(s, readers) {
			f.inline(s, o.numbering())
		}
	}
	return f.root
}

// decideSubplans copies the subplans whose copies cost less, and narrows the others to the rows and columns that are read.
func (o *optimizer) decideSubplans(n plan.Node) plan.Node {
	f := newForest(n)
	for _, s := range slices.Clone(f.subplans) {
		t := o.newTrial()
		t.rewrite(f.root, nil)
		readers := f.readers(s)
		narrowed := s.Node
		if condition := demandOn(s, readers, t.trial); condition != nil {
			narrowed = &plan.Filter{Input: s.Node, Condition: condition}
		}
		if mayCopy(s, len(readers)) && o.copiesCostLess(s, narrowed, readers, t.trial) {
			f.inline(s, o.numbering())
		} else {
			s.Node = narrowed
		}
	}
	if len(f.subplans) == 0 {
		return f.root
	}
	t := o.newTrial()
	t.finish(f.root)
	o.wanted = map[*plan.Subplan]columnSet{}
	for _, s := range f.subplans {
		planned := t.subplan(s)
		o.wanted[s] = planned.read
		t.trim(planned.Node, planned.read)
	}
	return f.root
}

// demandOn returns a condition that every row meets that some reader keeps, or nil.
func demandOn(s *plan.Subplan, readers []*plan.Shared, t *trial) *expr.Expr {
	columns := plan.Refs(s.Node.Columns())
	var branches []*expr.Expr
	for _, reader := range readers {
		safe, _ := movable(t.terms[reader], anywhere)
		if len(safe) == 0 {
			return nil
		}
		branch := expr.AllOf(substituteEach(safe, reader.Out, columns)...)
		if !contains(branches, branch) {
			branches = append(branches, branch)
		}
	}
	// Each WITH query of a chain could double it.
	if demand := anyOf(branches); smallerThan(demand, largestCopy) {
		return demand
	}
	return nil
}

// copiesCostLess compares a copy for each reader, which takes that reader's terms, with one run of narrowed.
func (o *optimizer) copiesCostLess(s *plan.Subplan, narrowed plan.Node, readers []*plan.Shared, t *trial) bool {
	meter := o.newTrial()
	meter.estimating = true
	rows := meter.rewrite(narrowed, nil).rows
	once := meter.work + rows*(keepWork+float64(len(readers)))
	meter.work = 0
	for _, reader := range readers {
		meter.rewrite(inPlaceOf(reader, s.Node), t.terms[reader])
	}
	o.fail(meter.err)
	return meter.work < once
}

func (o *optimizer) shared(n *plan.Shared, terms []*expr.Expr) relation {
	if o.trial != nil {
		o.trial.terms[n] = terms
	}
	s := o.subplan(n.Subplan)
	reader := &Shared{Subplan: s, Out: n.Out, From: n.Subplan.Node.Columns()}
	for i, c := range n.Out {
		o.derive(c.ID, reader.From[i].Ref())
	}
	return o.filter(relation{node: reader, rows: s.rows}, terms)
}

// subplan optimises s when it is first read. Its cost is no part of any reader's.
func (o *optimizer) subplan(s *plan.Subplan) *Subplan {
	if planned := o.subplans[s]; planned != nil {
		return planned
	}
	work := o.work
	r := o.rewrite(s.Node, nil)
	o.work = work
	if wanted, known := o.wanted[s]; known {
		columns := s.Node.Columns()
		r.node = withColumns(o.trim(r.node, wanted), wantedOf(columns, columns, wanted))
	}
	if o.subplans == nil {
		o.subplans = map[*plan.Subplan]*Subplan{}
	}
	o.subplans[s] = &Subplan{Name: s.Name, Node: r.node, rows: r.rows, read: columnSet{}}
	return o.subplans[s]
}
