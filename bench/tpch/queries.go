package tpch

const revenue = "l_extendedprice * (1 - l_discount)"

var queries = [Count]struct {
	text       string
	parameters func(draw) []any
}{
	{`SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS price,
		sum(` + revenue + `) AS discounted, sum(` + revenue + ` * (1 + l_tax)) AS charged,
		avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount, count(*) AS lines
	FROM lineitem WHERE l_shipdate <= %s GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus`,
		func(d draw) []any { return []any{date(1998, 12, 1-d.between(60, 120))} }},

	{`SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
	FROM part, supplier, partsupp, nation, region
	WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = %[1]d AND p_type LIKE '%%%[2]s'
		AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = '%[3]s'
		AND ps_supplycost = (SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
			WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey
				AND n_regionkey = r_regionkey AND r_name = '%[3]s')
	ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100`,
		func(d draw) []any { return []any{d.between(1, 50), d.metal(), d.oneOf(regions...)} }},

	{`SELECT l_orderkey, sum(` + revenue + `) AS revenue, o_orderdate, o_shippriority
	FROM customer, orders, lineitem
	WHERE c_mktsegment = '%[1]s' AND c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate < %[2]s AND l_shipdate > %[2]s
	GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10`,
		func(d draw) []any {
			return []any{d.oneOf("AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"), date(1995, 3, d.between(1, 31))}
		}},

	{`SELECT o_orderpriority, count(*) AS late FROM orders
	WHERE o_orderdate >= %s AND o_orderdate < %s
		AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
	GROUP BY o_orderpriority ORDER BY o_orderpriority`,
		func(d draw) []any { return d.months(3) }},

	{`SELECT n_name, sum(` + revenue + `) AS revenue FROM customer, orders, lineitem, supplier, nation, region
	WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey
		AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = '%[3]s' AND o_orderdate >= %[1]s AND o_orderdate < %[2]s
	GROUP BY n_name ORDER BY revenue DESC`,
		func(d draw) []any { return append(d.months(12), d.oneOf(regions...)) }},

	{`SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
	WHERE l_shipdate >= %[1]s AND l_shipdate < %[2]s AND l_discount BETWEEN 0.0%[3]d - 0.01 AND 0.0%[3]d + 0.01 AND l_quantity < %[4]d`,
		func(d draw) []any { return append(d.months(12), d.between(2, 9), d.between(24, 25)) }},

	{`SELECT supp_nation, cust_nation, l_year, sum(volume) AS revenue FROM (
		SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation, extract(year FROM l_shipdate) AS l_year, ` + revenue + ` AS volume
		FROM supplier, lineitem, orders, customer, nation n1, nation n2
		WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
			AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
			AND ((n1.n_name = '%[1]s' AND n2.n_name = '%[2]s') OR (n1.n_name = '%[2]s' AND n2.n_name = '%[1]s'))
			AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') AS shipping
	GROUP BY supp_nation, cust_nation, l_year ORDER BY supp_nation, cust_nation, l_year`,
		func(d draw) []any { return some(d, 2, nations...) }},

	{`SELECT o_year, sum(CASE WHEN nation = '%s' THEN volume ELSE 0 END) / sum(volume) AS share FROM (
		SELECT extract(year FROM o_orderdate) AS o_year, ` + revenue + ` AS volume, n2.n_name AS nation
		FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
		WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey
			AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey AND r_name = '%s' AND s_nationkey = n2.n_nationkey
			AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31' AND p_type = '%s %s') AS sales
	GROUP BY o_year ORDER BY o_year`,
		func(d draw) []any {
			i := d.IntN(len(nations))
			return []any{nations[i], regions[i%len(regions)], d.finish(), d.metal()}
		}},

	{`SELECT nation, o_year, sum(amount) AS profit FROM (
		SELECT n_name AS nation, extract(year FROM o_orderdate) AS o_year, ` + revenue + ` - ps_supplycost * l_quantity AS amount
		FROM part, supplier, lineitem, partsupp, orders, nation
		WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND p_partkey = l_partkey
			AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey AND p_name LIKE '%%%s%%') AS sales
	GROUP BY nation, o_year ORDER BY nation, o_year DESC`,
		func(d draw) []any { return []any{d.colour()} }},

	{`SELECT c_custkey, c_name, sum(` + revenue + `) AS revenue, c_acctbal, n_name, c_address, c_phone, c_comment
	FROM customer, orders, lineitem, nation
	WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate >= %s AND o_orderdate < %s
		AND l_returnflag = 'R' AND c_nationkey = n_nationkey
	GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment ORDER BY revenue DESC, c_custkey LIMIT 20`,
		func(d draw) []any {
			first := d.between(2, 25)
			return []any{date(1993, first, 1), date(1993, first+3, 1)}
		}},

	{`SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS worth FROM partsupp, supplier, nation
	WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = '%[1]s'
	GROUP BY ps_partkey
	HAVING sum(ps_supplycost * ps_availqty) > (SELECT sum(ps_supplycost * ps_availqty) * 0.0001 FROM partsupp, supplier, nation
		WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = '%[1]s')
	ORDER BY worth DESC, ps_partkey`,
		func(d draw) []any { return some(d, 1, nations...) }},

	{`SELECT l_shipmode, sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END) AS high,
		sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END) AS low
	FROM orders, lineitem
	WHERE o_orderkey = l_orderkey AND l_shipmode IN ('%s', '%s') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
		AND l_receiptdate >= %s AND l_receiptdate < %s
	GROUP BY l_shipmode ORDER BY l_shipmode`,
		func(d draw) []any {
			return append(some(d, 2, "REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"), d.months(12)...)
		}},

	{`SELECT c_count, count(*) AS customers FROM (
		SELECT c_custkey, count(o_orderkey) AS c_count
		FROM customer LEFT OUTER JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%%%s%%%s%%'
		GROUP BY c_custkey) AS counts
	GROUP BY c_count ORDER BY customers DESC, c_count DESC`,
		func(d draw) []any {
			return []any{d.oneOf("special", "pending", "unusual", "express"), d.oneOf("packages", "requests", "accounts", "deposits")}
		}},

	{`SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%%' THEN ` + revenue + ` ELSE 0 END) / sum(` + revenue + `) AS promoted
	FROM lineitem, part WHERE l_partkey = p_partkey AND l_shipdate >= %s AND l_shipdate < %s`,
		func(d draw) []any { return d.months(1) }},

	{`WITH revenues AS (SELECT l_suppkey AS supplier_no, sum(` + revenue + `) AS revenue FROM lineitem
		WHERE l_shipdate >= %s AND l_shipdate < %s GROUP BY l_suppkey)
	SELECT s_suppkey, s_name, s_address, s_phone, revenue FROM supplier, revenues
	WHERE s_suppkey = supplier_no AND revenue = (SELECT max(revenue) FROM revenues) ORDER BY s_suppkey`,
		func(d draw) []any { return d.months(3) }},

	{`SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS suppliers FROM partsupp, part
	WHERE p_partkey = ps_partkey AND p_size IN (%d, %d, %d, %d, %d, %d, %d, %d) AND p_brand <> '%s' AND p_type NOT LIKE '%s%%'
		AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%%Customer%%Complaints%%')
	GROUP BY p_brand, p_type, p_size ORDER BY suppliers DESC, p_brand, p_type, p_size`,
		func(d draw) []any { return append(some(d, 8, numbers(1, 50)...), d.brand(), d.finish()) }},

	{`SELECT sum(l_extendedprice) / 7.0 AS yearly FROM lineitem, part
	WHERE p_partkey = l_partkey AND p_brand = '%s' AND p_container = '%s %s'
		AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)`,
		func(d draw) []any {
			return []any{d.brand(), d.oneOf("SM", "LG", "MED", "JUMBO", "WRAP"), d.oneOf("CASE", "BOX", "BAG", "JAR", "PKG", "PACK", "CAN", "DRUM")}
		}},

	{`SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) AS quantity FROM customer, orders, lineitem
	WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > %d)
		AND c_custkey = o_custkey AND o_orderkey = l_orderkey
	GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice ORDER BY o_totalprice DESC, o_orderdate LIMIT 100`,
		func(d draw) []any { return []any{d.between(300, 315)} }},

	{`SELECT sum(` + revenue + `) AS revenue FROM lineitem, part
	WHERE (p_partkey = l_partkey AND p_brand = '%[1]s' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
			AND l_quantity >= %[4]d AND l_quantity <= %[4]d + 10 AND p_size BETWEEN 1 AND 5
			AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')
		OR (p_partkey = l_partkey AND p_brand = '%[2]s' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
			AND l_quantity >= %[5]d AND l_quantity <= %[5]d + 10 AND p_size BETWEEN 1 AND 10
			AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')
		OR (p_partkey = l_partkey AND p_brand = '%[3]s' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
			AND l_quantity >= %[6]d AND l_quantity <= %[6]d + 10 AND p_size BETWEEN 1 AND 15
			AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')`,
		func(d draw) []any {
			return []any{d.brand(), d.brand(), d.brand(), d.between(1, 10), d.between(10, 20), d.between(20, 30)}
		}},

	{`SELECT s_name, s_address FROM supplier, nation
	WHERE s_suppkey IN (SELECT ps_suppkey FROM partsupp
			WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE '%[3]s%%')
				AND ps_availqty > (SELECT 0.5 * sum(l_quantity) FROM lineitem
					WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= %[1]s AND l_shipdate < %[2]s))
		AND s_nationkey = n_nationkey AND n_name = '%[4]s'
	ORDER BY s_name`,
		func(d draw) []any { return append(d.months(12), d.colour(), d.oneOf(nations...)) }},

	{`SELECT s_name, count(*) AS waiting FROM supplier, lineitem l1, orders, nation
	WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F' AND l1.l_receiptdate > l1.l_commitdate
		AND EXISTS (SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
		AND NOT EXISTS (SELECT * FROM lineitem l3
			WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate)
		AND s_nationkey = n_nationkey AND n_name = '%s'
	GROUP BY s_name ORDER BY waiting DESC, s_name LIMIT 100`,
		func(d draw) []any { return some(d, 1, nations...) }},

	{`SELECT code, count(*) AS customers, sum(c_acctbal) AS balance FROM (
		SELECT substring(c_phone, 1, 2) AS code, c_acctbal FROM customer
		WHERE substring(c_phone, 1, 2) IN ('%d', '%d', '%d', '%d', '%d', '%d', '%d')
			AND c_acctbal > (SELECT avg(c_acctbal) FROM customer
				WHERE c_acctbal > 0.00 AND substring(c_phone, 1, 2) IN ('%[1]d', '%d', '%d', '%d', '%d', '%d', '%d'))
			AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) AS idle
	GROUP BY code ORDER BY code`,
		func(d draw) []any { return some(d, 7, numbers(10, 34)...) }},
}
