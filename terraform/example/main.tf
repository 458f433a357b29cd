# The provider reads DIGITALOCEAN_TOKEN and, for a bucket, SPACES_ACCESS_KEY_ID and SPACES_SECRET_ACCESS_KEY.

terraform {
  required_version = ">= 1.9"
}

variable "ssh_key_name" {
  description = "The name of your SSH key in the DigitalOcean account."
  type        = string
}

module "cluster" {
  source = "../digitalocean"

  worker_count = 4

  # ../digitalocean/variables.tf has every setting. For example:
  # region   = "nyc3"
  # database = "managed"
  # standby  = true
  # bucket   = "my-crawl-bodies"

  ssh_key_names  = [var.ssh_key_name]
  inventory_path = "${path.root}/../../ansible/inventory/hosts.yml"
}

output "addresses" {
  description = "Each droplet's public address."
  value       = module.cluster.addresses
}
