# Checks for the orders load
checks:
  - not_null: [id, amount]
  - unique: [id]
  - accepted_values: {column: status, values: [placed, shipped]}
  - range: {column: amount, min: 0, max: 485}
    severity: warn
  - relationship: {column: customer_id, table: shop.customers, references: id}
  - row_count_change: {min: 0, max: 25%}
  - name: orders fall on the day they are placed
    sql: SELECT id, day, placed_at FROM shop.orders WHERE CAST(placed_at AS DATE) <> day
