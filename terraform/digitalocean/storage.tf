resource "digitalocean_database_cluster" "managed" {
  count = var.database == "managed" ? 1 : 0

  name                 = var.name
  engine               = "pg"
  version              = "17"
  size                 = coalesce(var.database_size, "db-s-4vcpu-8gb")
  node_count           = 1
  region               = var.region
  private_network_uuid = digitalocean_vpc.cluster.id
}

resource "digitalocean_database_firewall" "managed" {
  count = length(digitalocean_database_cluster.managed)

  cluster_id = digitalocean_database_cluster.managed[0].id

  rule {
    type  = "tag"
    value = local.tags.coordinator
  }
}

resource "digitalocean_spaces_bucket" "bodies" {
  count = var.bucket == null ? 0 : 1

  name   = var.bucket
  region = var.region
  acl    = "private"

  # Its objects cannot be read without the database, so they go when it does.
  force_destroy = true
}
