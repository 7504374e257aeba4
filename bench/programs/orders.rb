# Round-trips generated records through JSON and summarises them, several times.
require 'json'

random = Random.new(1)
3.times do
  orders = Array.new(Integer(ARGV[0])) do |id|
    { 'id' => id,
      'customer' => "customer-#{random.rand(5000)}",
      'note' => 'n' * random.rand(200),
      'items' => Array.new(1 + random.rand(8)) { { 'price' => random.rand(1000) } } }
  end
  totals = JSON.parse(JSON.generate(orders))
               .group_by { |order| order['customer'] }
               .transform_values { |own| own.flat_map { |order| order['items'] }.sum { |item| item['price'] } }
  p totals.max_by(3) { |customer, total| [total, customer] }
end
