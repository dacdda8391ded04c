mod layers;
mod mistakes;
mod values;
